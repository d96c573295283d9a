"""Names as people really write them: with agents, statuses, sites, second lines, and none at all."""

import pyarrow as pa
import pytest

from samefirm.columns import Field, has_status, normalize, plain_names
from samefirm.columns.lexicon import prior_lexicon
from samefirm.config import Rules
from samefirm.config.rules import Distributors

RULES = Rules(distributors=Distributors(names=("Fenn Supply",)))


def read(name, *fields, **cells):
    records = normalize(pa.Table.from_pylist([{"name": name, **cells}]), rules=RULES)
    texts = tuple(records.text(field)[0].as_py() for field in fields or [Field.NAME])
    return texts if len(texts) > 1 else texts[0]


@pytest.mark.parametrize(
    "name",
    [
        *("SQ *OKAPI FREIGHT", "PAYPAL*Okapi Freight", "Apple Pay: Okapi Freight", "QZX*Okapi Freight"),
        *("Okapi Freight LLC c/o Trellin Capital", "Okapi Freight, Attn: Ann Lee"),
        *("Okapi Freight via Fenn Supply", "Fenn Supply c/o Okapi Freight", "Unknown dba Okapi Freight"),
        *("0kapi Fr3ight", "Ok4pi Frt", "Okapi&nbsp;Freight"),
        *(
            "Uždaroji akcinė bendrovė „Okapi Freight“",
            "Công ty Cổ phần Okapi Freight",
            "Sociedad Anónima Okapi Freight",
        ),
        *("Obshchestvo s ogranichennoy otvetstvennostyu Okapi Freight", "Okapi Freight San. ve Tic. A.Ş."),
    ],
)
def test_what_stands_around_a_name_is_no_part_of_it(name):
    assert read(name) == "okapi freight"


def test_a_status_is_noticed_and_set_aside():
    marked = ["ZZZ DO NOT USE - Okapi", "zzzOkapi", "Okapi Ltd (old)", "**INACTIVE** Okapi", "Okapi DNU, see 1044"]
    unmarked = ["Old Mill", "Closed, Inc.", "Okapi On Hold Music", ""]
    assert plain_names((*marked, *unmarked)) == (*["okapi"] * 5, "old mill", "closed", "okapi onhold music", "")
    assert has_status(pa.array(marked + unmarked)).tolist() == [True] * 5 + [False] * 4


@pytest.mark.parametrize(
    "name",
    ["N/A", "REDACTED", "See attached list", "Cash Customer 12", "One-Time Vendor", "DO NOT USE", "Fenn Supply Inc"],
)
def test_some_names_name_nobody(name):
    assert read(name) == ""


def test_a_legal_form_makes_a_firm_of_a_placeholder_that_is_an_ordinary_word():
    firms = ("Guest Ltd", "Sundry, Inc.", "Diverse GmbH")
    nobodies = ("Guest", "Other Company", "Private Individual", "Test Ltd", "Unknown LLC", "Company Name Inc")
    assert plain_names(firms + nobodies) == ("guest", "sundry", "diverse", *[""] * len(nobodies))


@pytest.mark.parametrize("form", ["Ges.m.b.H.", "PartG mbB", "e. Kfr.", "EWIV", "R.L.L.P.", "Cyf", "合資会社", "ذ.م.م"])
def test_a_rarer_legal_form_is_set_aside_too(form):
    assert plain_names((f"Okapi {form}",)) == ("okapi",)


@pytest.mark.parametrize(
    "name", ["J Cash", "Cash America", "First Student 206", "No Name Saloon", "PayPal", "Salon Too"]
)
def test_a_name_that_only_resembles_them_is_kept_whole(name):
    assert len(read(name).split()) == len(name.split())


@pytest.mark.parametrize(
    "name", ["Dr Pepper", "Sri Lanka Telecom", "LA Fitness", "Mr Tire", "SAS Institute", "AO Smith"]
)
def test_a_first_word_that_belongs_to_the_name_stays(name):
    assert read(name) == name.lower()


def test_a_short_legal_form_comes_first_only_in_its_own_country():
    assert [read("PT Sarwindo", country=country) for country in ("ID", "US")] == ["sarwindo", "pt sarwindo"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("CrÃªperie BÃ©langer LtÃ©e", "Crêperie Bélanger Ltée"),
        ("廣州駿銘服裝有限公司", "广州骏铭服装有限公司"),
        ("㈱ミナセ精機", "ミナセ精機株式会社"),
        ("(주)한솔빛", "주식회사한솔빛"),
        ("АО «Велтрон»", "Veltron JSC"),
        ("T3ch St4rs 5ervices", "Tech Stars Services"),
        ("Okapi प्राइवेट लिमिटेड", "Okapi Pvt Ltd"),
        ("Okapi பிரைவேட் லிமிடெட்", "Okapi Pvt Ltd"),
    ],
)
def test_two_spellings_of_one_name_are_equal(one, other):
    assert read(one, Field.NAME, Field.LEGAL) == read(other, Field.NAME, Field.LEGAL)


@pytest.mark.parametrize("name", ["b2b", "cash4gold", "door2door", "l3harris", "7eleven", "toys4u"])
def test_digits_that_are_meant_stay(name):
    assert read(name) == name


@pytest.mark.parametrize(
    ("name", "branch"),
    [
        ("Torvexa GmbH, Bremen", "bremen"),
        ("TORVEXA B. V., DELFT, NL", "delft nl"),
        ("Torvexa, Inc. - Dental Division", "dental division"),
        ("Torvexa Bremen GmbH, Bremen", ""),
        ("Torvexa Plant No. 2", "plant no 2"),
        ("Torvexa Head Office", "head office"),
        ("Torvexa New Salem Plant", "new salem plant"),
        ("Torvexa Olive Branch", ""),
        ("Torvexa LP - Series II", ""),
        ("Torvexa Co (Thailand) Ltd", ""),
        ("SARL Torvexa, Brindle et Fils", ""),
        ("Plant 2", ""),
        ("Torvexa Office 4, L.P.", ""),
        ("Torvexa HQ Pty Ltd", ""),
        ("Torvexa Inc. Plant 2", "plant 2"),
        ("Torvexa Plant 2 c/o Trellin LLC", "plant 2"),
        ("Torvexa a.s., Renta, o.p.f.", ""),
    ],
)
def test_the_last_words_may_only_name_a_site(name, branch):
    whole, found = read(name, Field.NAME, Field.BRANCH, city="New Salem")
    assert found == branch
    assert whole.endswith(branch)


@pytest.mark.parametrize(
    ("name", "second", "expected"),
    [
        ("Okapi Freight and", "Storage LLC", ("okapi freight storage", "", "")),
        ("Okapi GmbH", "Niederlassung Bremen", ("okapi niederlassung bremen", "niederlassung bremen", "")),
        ("Okapi LLC", "Sunny Crunch", ("okapi", "", "alias:sunnycrunch")),
        ("Okapi", "dba Sunny Crunch", ("okapi", "", "alias:sunnycrunch")),
        ("Okapi LLC", "c/o Trellin Mgmt Inc", ("okapi", "", "agent:trellinmanagement")),
        ("Okapi LLC", "Trellin Capital Inc", ("okapi", "", "agent:trellincapital")),
        ("Okapi GmbH", "& Co. KG", ("okapi", "", "")),
        ("", "Okapi", ("okapi", "", "")),
    ],
)
def test_a_second_line_continues_the_name_or_is_a_site_an_alias_or_an_agent(name, second, expected):
    assert read(name, Field.NAME, Field.BRANCH, Field.CLUE, name2=second) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Trellin Pty Ltd ATF Okapi Trust", ("okapi trust", "trellin")),
        ("Trellin Limited as trustee of the Okapi Fund", ("okapi fund", "trellin")),
        ("The Trustee for Okapi Trust t/a Sunny Crunch", ("okapi trust", "sunny crunch")),
        ("Trellin Pty Ltd ATF The", ("trellin", "")),
        ("ATF Gearboxes t/a Okapi", ("atf gearboxes", "okapi")),
    ],
)
def test_a_trust_is_the_business_and_its_trustee_another_name(name, expected):
    assert read(name, Field.NAME, Field.ALIAS) == expected


@pytest.mark.parametrize(
    ("one", "other"), [("Okapi II Holdings 2 LLC", "Okapi II Holdings LLC"), ("青山二十二局集团", "青山二十局集团")]
)
def test_a_number_that_comes_again_makes_another_name(one, other):
    assert set(read(one).split()) > set(read(other).split())


def test_each_of_several_aliases_is_kept():
    found = read("Okapi fka Harlow Dental", Field.ALIAS, Field.CLUE, alias="Torvexa Inc\nBrindle")
    assert found == ("harlow dental torvexa brindle", "alias:harlowdental alias:torvexa alias:brindle")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("https://shop.okapi.com/a", ("", "okapi.com")),
        ("facebook.com/okapi", ("", "")),
        ("Booking.com", ("booking", "")),
        ("Just Okapi.co.uk Ltd", ("just okapi", "")),
    ],
)
def test_a_website_is_a_name_only_if_it_spells_its_domain(name, expected):
    assert read(name, Field.NAME, Field.DOMAIN) == expected


def test_the_lexicon_knows_numerals_and_distinctive_words():
    records = normalize(pa.table({"name": ["Acme Tarnwick Services", "Fund 7 XXIV 3rd B Mix"]}))
    lexicon = prior_lexicon(records)
    numerals, distinctive = (
        {*records.vocabulary.filter(lexicon[flag]).to_pylist()} for flag in ("is_numeral", "is_distinctive")
    )
    assert numerals == {"7", "xxiv", "3rd", "b"}
    assert distinctive & {"acme", "tarnwick", "services", "xxiv"} == {"acme", "tarnwick"}


@pytest.mark.parametrize(
    "name",
    [
        *("CARTE 03/02/26 OKAPI FREIGHT CB*4417", "CARD PAYMENT TO OKAPI FREIGHT ON 03-02-2026", "OKAPI FRT XXXX4417"),
        *("PURCHASE AUTHORIZED ON 03/02 SQ *OKAPI FREIGHT S386012345 CARD 4417", "Prélèvement SEPA Okapi Freight"),
        *("Kartenzahlung Okapi Freight 2026-02-03T12:01", "COMPRA TARJ. 5540XXXXXXXX4417 OKAPI FREIGHT"),
        *("Kortköp 260203 Okapi Freight", "Оплата по карте Okapi Freight", "Okapi Freight ****4417"),
        *("Okapi Freight, care of Trellin", "Okapi Freight SARL chez Trellin", "Okapi Freight BV p/a Trellin"),
        *("Trellin Capital FBO Okapi Freight", "Trellin LLC as agent for Okapi Freight", "Оkаpi Frеight"),
        *("Okapi Freight K/S", "K/S Okapi Freight", "Okapi Freight e.U.", "Okapi Freight Public Company Limited"),
        *("ПАТ Okapi Freight", "Okapi Freight sp. z o.o. w likwidacji", "Okapi Freight Co-op", "Okapi Frt P/L"),
    ],
)
def test_wording_agents_and_forms_of_many_countries_are_set_aside(name):
    assert read(name) == "okapi freight"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Carte Blanche", "carte blanche"),
        ("Card Payment Solutions", "card payment solutions"),
        ("Visa 24/7", "visa 24 7"),
        ("Urgent Care of Dayton", "urgent care dayton"),
        ("SARL Chez Marcel", "chez marcel"),
        ("Okapi FBO Services LLC", "okapi fbo services"),
        ("Okapi Trust FBO Ann Lee", "okapi trust ann lee"),
        ("E.U. Foods", "eu foods"),
        ("Okapi Fund I L.P.", "okapi fund i"),
        ("Okapi Credit SRI", "okapi credit sri"),
        ("#1 Nails", "1 nails"),
        ("Studio:502", "studio 502"),
    ],
)
def test_words_that_only_resemble_them_stay(name, expected):
    assert read(name) == expected


def test_some_short_forms_count_only_at_the_end_and_at_home():
    names = [("Okapi S.K.A.", "PL"), ("SKA Okapi", "PL"), ("Okapi Ska", "US")]
    assert [read(name, country=country) for name, country in names] == ["okapi", "ska okapi", "okapi ska"]


@pytest.mark.parametrize(
    "error",
    [
        *("#NUM!", "#DIV/0!", "#¿NOMBRE?", "#ЗНАЧ!", "#NV", "#N/D", "#N/A Invalid Security"),
        *("Err:502", "Fehler:508", "Err :511", "Ошибка:522"),
    ],
)
def test_a_spreadsheets_error_is_blank_in_any_column(error):
    assert read(error, Field.NAME, Field.PLACE, Field.ALIAS, city=error, alias=error) == ("", "", "")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ｶ)ﾐﾅﾄﾌ-ｽﾞ", "株式会社ミナトフーズ"),
        ("ｷﾔﾒﾘｱｼｽﾃﾑ(ﾕ", "キャメリアシステム有限会社"),
        ("ｶﾌﾞｼｷｶﾞｲｼﾔﾐﾅﾄ", "㈱ミナト"),
        ("OOO «Ceвepcтpoй»", "ООО «Северстрой»"),
        ("ΠAΠAΔOΠOYΛOΣ AE", "ΠΑΠΑΔΟΠΟΥΛΟΣ Α.Ε."),
    ],
)
def test_a_banks_katakana_and_look_alike_letters_read_as_the_name(one, other):
    assert read(one, Field.NAME, Field.LEGAL) == read(other, Field.NAME, Field.LEGAL)


def test_latin_letters_that_may_all_be_cyrillic_give_an_alias():
    assert read("ООО Hepxoc", Field.NAME, Field.ALIAS) == ("hepxoc", read("Нерхос"))


@pytest.mark.parametrize(
    ("name", "country", "expected"),
    [
        ("Okapi (Germany)", "", ("okapi", "de")),
        ("Okapi Ltd (UK)", "GB", ("okapi", "gb")),
        ("Okapi (Germany)", "FR", ("okapi germany", "fr")),
        ("Okapi (UK) Ltd", "", ("okapi uk", "")),
        ("Okapi (CA)", "", ("okapi ca", "")),
        ("(Germany)", "", ("germany", "")),
    ],
)
def test_a_country_in_brackets_at_the_end_is_the_rows_own(name, country, expected):
    assert read(name, Field.NAME, Field.COUNTRY, country=country) == expected


def test_a_name_with_its_country_stays_as_an_alias():
    assert read("Okapi (Germany)", Field.ALIAS) == read("Okapi (Germany) GmbH") == "okapi germany"


@pytest.mark.parametrize(
    "name", ["Okapi SICAV - Bonds", 'Okapi UG (haftungsbeschränkt) & Co. KG "Ida"', "Okapi Legion Unit 25"]
)
def test_a_member_of_an_umbrella_is_no_site(name):
    assert read(name, Field.BRANCH) == ""


@pytest.mark.parametrize(
    "address",
    [
        *("c/o Trellin Capital, 12 Main St, Dayton", "Care of Trellin 12 Main St, Dayton"),
        *("12 Main St, Attn: Ann Lee, Dayton", "12 Main St z.Hd. Ann Lee, Dayton", "% C T Trellin, 12 Main St, Dayton"),
    ],
)
def test_an_agent_is_no_part_of_an_address(address):
    assert read("Okapi", Field.NUMBER, Field.STREET, Field.PLACE, address=address) == ("12", "main st", "dayton")


@pytest.mark.parametrize(
    ("client", "wording"),
    [
        *(("Okapi Court HOA", wording) for wording in ("managed by", "- Operated By", "owned & operated by")),
        *(("Okapi", wording) for wording in ("verwaltet durch", "gérée par", "administrado por", "beheerd door")),
        ("SDC Les Okapis", "syndic"),
        ("Copropriété Okapi", "- Syndic :"),
        ("WEG Okapiweg 4", "Verwalter"),
    ],
)
def test_whoever_manages_a_business_is_its_agent(client, wording):
    assert read(f"{client} {wording} Trellin", Field.NAME, Field.CLUE) == (read(client), "agent:trellin")


@pytest.mark.parametrize(
    "name", ["Managed by Trellin", "Syndic Trellin", "Cabinet Okapi Syndic Trellin", "WEG Verwalter Trellin"]
)
def test_a_managers_own_name_stays_whole(name):
    words, clues = read(name, Field.NAME, Field.CLUE)
    assert (words.split()[-1], clues) == ("trellin", "")


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    "line",
    [
        "ORIG CO NAME:OKAPI FREIGHT ORIG ID:1234567001 DESC DATE:260203 CO ENTRY DESCR:FEE SEC:CCD",
        "ACH DEBIT ORIG CO NAME:OKAPI FREIGHT CO ENTRY DESCR:PAYMENT SEC:CCD",
        "ONLINE DOMESTIC WIRE TRANSFER A/C: OKAPI FREIGHT",
        "Online Domestic Wire Transfer Via: Trellin Bank/123456789 A/C: Okapi Freight Ref: Rent Trn: 123",
        "WIRE TYPE:WIRE OUT DATE:260203 TIME:1201 ET TRN:2026 BNF:OKAPI FREIGHT ID:1234 BNF BK:TRELLIN BANK",
        "OKAPI FREIGHT DES:PAYMENT ID:1234 INDN:ANN LEE CO ID:1234567001 PPD",
        "ACH DEBIT OKAPI FREIGHT PPD ID: 1234567001",
    ],
)
def test_the_payee_is_the_name_in_a_line_of_labelled_fields(line, rows):
    assert set(plain_names(tuple(line + " " * at for at in range(rows)))) == {"okapi freight"}


@pytest.mark.parametrize("name", ["Okapi Nominees A/C: Trellin", "Okapi Wire: Trellin", "Okapi ID: Trellin"])
def test_a_colon_alone_makes_no_statement(name):
    assert {"okapi", "trellin"} <= set(read(name).split())
