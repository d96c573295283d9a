"""Registers lend their names, numbers and parents. All firms and numbers here are invented."""

import pyarrow as pa
import pytest
from stdnum import luhn
from stdnum.iso7064 import mod_97_10

import samefirm
from samefirm import SamefirmError
from samefirm.api.preview import relearn
from samefirm.registers import files, prepared
from samefirm.tables import read_table


def lei(number):
    start = f"00{number}900TARNWICK{number:04}"
    return start + mod_97_10.calc_check_digits(start)


def gleif(number, name, street, postcode, **more):
    place = {"FirstAddressLine": street, "City": "Leeds", "Region": "GB-LDS", "Country": "GB", "PostalCode": postcode}
    row = {"LEI": lei(number), "Entity.LegalName": name, "Entity.LegalName.xmllang": "en"}
    row |= {f"Entity.{kind}Address.{part}": cell for kind in ("Legal", "Headquarters") for part, cell in place.items()}
    row |= {"Entity.EntityStatus": "ACTIVE", "Entity.EntityCategory": "GENERAL", "Entity.LegalJurisdiction": "GB"}
    return row | {f"Entity.{header}": cell for header, cell in more.items()}


def related(child, parent, kind="IS_DIRECTLY_CONSOLIDATED_BY", status="ACTIVE"):
    headers = "StartNode.NodeID", "EndNode.NodeID", "RelationshipType", "RelationshipStatus"
    cells = lei(child), lei(parent), kind, status
    return {f"Relationship.{header}": cell for header, cell in zip(headers, cells, strict=True)}


def companies_house(number, name, street, postcode, *before, status="Active"):
    row = {"CompanyName": name, " CompanyNumber": number, "RegAddress.AddressLine1": street}
    row |= {"RegAddress.PostTown": "LEEDS", "RegAddress.Country": "", "RegAddress.PostCode": postcode}
    row |= {"CompanyStatus": status, "SICCode.SicText_1": f"SIC of {number}", "Accounts.AccountCategory": "FULL"}
    return row | {f" PreviousName_{at}.CompanyName": old for at, old in enumerate(before, 1)}


def vendors(*rows, more=()):
    headers = ["name", "address", "postcode", *more]
    return [{"id": str(at)} | dict(zip(headers, row, strict=True)) for at, row in enumerate(rows, 1)]


def by_vendor(result, column):
    companies = {row["company_id"]: row for row in result.companies.to_pylist()}
    return [companies[id][column] for id in result.crosswalk["company_id"].to_pylist()]


def clusters(result, grain="company"):
    ids = result.crosswalk[f"{grain}_id"].to_pylist()
    return [ids.index(id) for id in ids]


OKAPI, BRINDLE = ("Okapi Tools Ltd", "4 Quay Road", "LS1 4AP"), ("Brindle Bakery Ltd", "19 Mill Lane", "LS7 2QT")
FENWOLD, MARLPIT = ("Fenwold Hardware Ltd", *OKAPI[1:]), ("Marlpit Freight Ltd", "8 Dock Street", "LS10 1JF")
HOUSE = [
    companies_house("04417265", *OKAPI, "TARNWICK 412 LIMITED", "FENWOLD HARDWARE LIMITED"),
    companies_house("07730918", *BRINDLE, status="Dissolved"),
    companies_house("SC291846", "ZEBEDEE NOBODY LTD", "1 Far Way", "EH1 1AA"),
]


def test_a_renamed_firm_is_one_company_and_a_dissolved_one_shows(publish, tmp_path):
    rows = vendors(OKAPI, FENWOLD, BRINDLE, MARLPIT)
    assert clusters(samefirm.dedupe(rows)) == [0, 1, 2, 3]
    result = samefirm.dedupe(rows, register=publish("basic", HOUSE), carry="siccode.sictext_1", out=tmp_path / "out")
    assert clusters(result) == [0, 0, 2, 3]
    assert "register" in result.crosswalk["rule"].to_pylist()
    assert by_vendor(result, "register_id") == ["04417265", "04417265", "07730918", ""]
    assert by_vendor(result, "register_name") == [OKAPI[0], OKAPI[0], BRINDLE[0], ""]
    assert by_vendor(result, "register_status") == ["Active", "Active", "Dissolved", ""]
    assert result.crosswalk["SICCode.SicText_1"].to_pylist() == [*["SIC of 04417265"] * 2, "SIC of 07730918", ""]
    assert "an entry for 2 of 3 companies. It lists 1 of them as no longer active" in str(result)
    assert not any(b"ZEBEDEE" in path.read_bytes() for path in (tmp_path / "out").glob("*.*") if path.is_file())


def test_rows_of_two_entries_are_two_companies(tmp_path):
    sisters = [OKAPI, ("Okapi Finance Ltd", *OKAPI[1:])]
    rows = vendors(*((name.removesuffix(" Ltd"), *place, "okapi.co.uk") for name, *place in sisters), more=["website"])
    assert clusters(samefirm.dedupe(rows)) == [0, 0]
    result = samefirm.dedupe(rows, register=vendors(*sisters), out=tmp_path / "out")
    assert (clusters(result), clusters(result, "group"), len(result.review)) == ([0, 1], [0, 0], 0)
    assert "two entries of the register" in str(samefirm.explain(tmp_path / "out", "1", "2"))


def test_a_name_that_a_sister_firm_has_taken_over_is_hers(publish):
    register = publish("basic", [*HOUSE, companies_house("09152873", "FENWOLD HARDWARE LIMITED", *OKAPI[1:])])
    assert by_vendor(samefirm.dedupe(vendors(FENWOLD), register=register), "register_id") == ["09152873"]


def test_a_firm_that_is_missing_does_not_get_its_sisters_entry(publish):
    rows = vendors(("Okapi Tools Holdings Ltd", *OKAPI[1:]))
    assert by_vendor(samefirm.dedupe(rows, register=publish("basic", HOUSE)), "register_id") == [""]


def test_a_number_finds_its_entry_and_refuses_another(publish):
    rows = vendors(
        ("Hammers Direct", "", "", "GB", "4417265"),
        (*BRINDLE, "GB", "05562091"),
        ("Zeb's", "", "", "GB", "sc 291846"),
        more=["country", "Company Number"],
    )
    result = samefirm.dedupe(rows, register=publish("basic", HOUSE))
    assert by_vendor(result, "register_id") == ["04417265", "", "SC291846"]


def test_a_charitys_number_is_not_taken_for_a_companys(publish):
    def numbered(authority, number):
        header = "RegistrationAuthority.RegistrationAuthority"
        return {f"{header}ID": authority, f"{header}EntityID": number}

    entries = [
        gleif(1, *OKAPI, **numbered("RA000585", "04417265")),
        gleif(2, *BRINDLE, **numbered("RA000589", "284617")),
    ]
    rows = vendors(
        *((name, "", "", "GB", n) for name, n in (("Hammers", "04417265"), ("Nails", "00284617"))),
        more=["country", "CRN"],
    )
    assert by_vendor(samefirm.dedupe(rows, register=publish("lei", entries)), "register_id") == [lei(1), ""]


def test_relationships_make_groups_and_keep_them_apart(publish):
    namesake = ("Okapi Tools Europe Ltd", *OKAPI[1:])
    entries = [gleif(at, *firm) for at, firm in enumerate([OKAPI, BRINDLE, MARLPIT, namesake], 1)]
    links = [related(1, 8), related(8, 9), related(2, 9, "IS_ULTIMATELY_CONSOLIDATED_BY"), related(4, 7)]
    links += [related(3, 9, status="INACTIVE"), related(3, 9, "IS_FUND-MANAGED_BY"), related(2, 7)]
    result = samefirm.dedupe(
        vendors(OKAPI, BRINDLE, MARLPIT, namesake), register=[publish("rr", links), publish("lei", entries)]
    )
    assert (clusters(result), clusters(result, "group")) == ([0, 1, 2, 3], [0, 0, 2, 3])


def test_rows_that_give_their_lei_need_only_the_relationships(publish):
    rows = vendors((*OKAPI, lei(1)), (*BRINDLE, lei(2)), (*MARLPIT, ""), more=["LEI"])
    for child, parent in ((1, 2), (2, 1)):
        result = samefirm.dedupe(rows, register=publish("rr", [related(child, parent)]))
        assert clusters(result, "group") == [0, 0, 2]
        assert set(result.groups["name"].to_pylist()) == {rows[parent - 1]["name"], MARLPIT[0]}


def test_gleifs_other_names_count_and_its_mistakes_do_not(publish):
    other = {"OtherEntityNames.OtherEntityName.2": FENWOLD[0], "EntityStatus": "INACTIVE"}
    entries = [gleif(1, *OKAPI) | {"Registration.RegistrationStatus": "DUPLICATE"}, gleif(2, *OKAPI, **other)]
    result = samefirm.dedupe(vendors(OKAPI, FENWOLD), register=publish("lei", entries))
    assert (by_vendor(result, "register_id"), by_vendor(result, "register_status")) == ([lei(2)] * 2, ["inactive"] * 2)


def test_sirenes_sites_lend_their_addresses_and_signs_to_their_units(publish):
    firm, twin, trader, hidden = (f"{n}{luhn.calc_check_digit(str(n))}" for n in range(48152637, 48152641))

    def unit(siren, name, state="A", first="", last=""):
        cells = {"denomination": name, "etatAdministratif": state, "prenom1": first, "nom": last}
        return {"siren": siren} | {f"{part}UniteLegale": cell for part, cell in cells.items()}

    def site(siren, street, postcode, town, sign=""):
        cells = {"numeroVoie": "4", "typeVoie": "RUE", "libelleVoie": street, "codePostal": postcode}
        cells |= {"libelleCommune": town, "enseigne1": sign, "etatAdministratif": "F"}
        return {"siren": siren, "siret": f"{siren}00012"} | {f"{part}Etablissement": one for part, one in cells.items()}

    units = [unit(firm, "OKAPI OUTILLAGE"), unit(twin, "OKAPI OUTILLAGE"), unit(hidden, "", "A", "[ND]", "[ND]")]
    units.append(unit(trader, "", "C", "MAELLE", "KERBRAZIC"))
    sites = [site(firm, "DU QUAI", "29200", "BREST", "BRICO FENWOLD"), site(twin, "HAUTE", "06000", "NICE")]
    at_brest = "4 rue du Quai, Brest", "29200"
    rows = vendors(
        ("Okapi Outillage", *at_brest), ("Brico Fenwold", *at_brest), ("Maelle Kerbrazic", "", ""), ("ND", "", "")
    )
    result = samefirm.dedupe(rows, register=[publish("sites", sites), publish("units", units)])
    assert by_vendor(result, "register_id") == [firm, firm, trader, ""]
    assert by_vendor(result, "register_status") == ["active", "active", "closed", ""]


def test_the_first_of_several_registers_names_a_company(publish):
    registers = [publish("lei", [gleif(1, *OKAPI)]), publish("part1", HOUSE[:1]), publish("part2", HOUSE[1:])]
    result = samefirm.dedupe(vendors(OKAPI, BRINDLE), register=registers, carry="CompanyNumber", xlsx=True)
    assert by_vendor(result, "register") == ["GLEIF", "Companies House"]
    assert by_vendor(result, "register_id") == [lei(1), "07730918"]
    assert by_vendor(result, "CompanyNumber") == ["04417265", "07730918"]


def test_a_register_is_prepared_once_while_its_file_is_unchanged(publish, cache, monkeypatch):
    monkeypatch.setattr(files, "SAMPLE_BYTES", 0)
    saves, save = [], prepared._save
    monkeypatch.setattr(prepared, "_save", lambda *arguments: saves.append(save(*arguments)))
    for entries, count, found in ((HOUSE, 1, "04417265"), (None, 1, "04417265"), (HOUSE[1:], 2, "")):
        register = publish("basic", entries) if entries else register  # noqa: F821
        assert by_vendor(samefirm.dedupe(vendors(OKAPI), register=register), "register_id") == [found]
        assert len(saves) == count
    assert len(list(cache.glob("*/register-*"))) == 1


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_rerun_keeps_a_private_register_and_the_cache_never_sees_it(publish, cache, tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(files, "SAMPLE_BYTES", 0)
    entries = [{"Company Number": "04417265", "Name": OKAPI[0], "Former Name": FENWOLD[0], "Postcode": OKAPI[2]}]
    samefirm.dedupe(
        vendors(OKAPI, FENWOLD), register=entries if in_memory else publish("own", entries), out=tmp_path / "out"
    )
    for _ in range(2):
        assert by_vendor(samefirm.rerun(tmp_path / "out"), "register_id") == ["04417265"] * 2
    assert len(relearn(tmp_path / "out", []).scores) == 0
    assert not cache.exists()


def test_settings_for_all_files_are_not_meant_for_a_register(command_line, publish, tmp_path):
    (tmp_path / "ours.csv").write_bytes("Wer\nÉlan Brindlewick Café\n".encode("cp1252"))
    register = publish("own", [{"Key": "K7", "Security": "Élan Brindlewick Café Ltd"}])
    run = ["dedupe", tmp_path / "ours.csv", "--out", tmp_path / "out", "--register", register, "--encoding", "cp1252"]
    run += ["--column", "name=Wer", "--column", "id=none"]
    assert "--column own:name=Security" in command_line(*run)[2]
    assert "--column own:id=HEADER" in command_line(*run, "--column", "own:name=Security")[2]
    assert command_line(*run, "--column", "own:name=Security", "--column", "own:id=Key")[0] == 0
    assert "K7,Élan Brindlewick Café Ltd" in (tmp_path / "out" / "companies.csv").read_text("utf-8")


def test_an_empty_register_or_list_matches_nothing():
    empty = pa.table(dict.fromkeys(["id", "name"], pa.array([], pa.string())))
    assert by_vendor(samefirm.dedupe(vendors(OKAPI), register=empty), "register_id") == [""]
    assert not len(samefirm.dedupe(empty, register=vendors(OKAPI)).companies["register_id"])


def test_a_register_is_a_reference_with_its_ids_and_previous_names(publish):
    result = samefirm.link(publish("basic", HOUSE), vendors(FENWOLD), grain="company", carry="SICCode.SicText_1")
    (link,) = result.links().to_pylist()
    assert (link["reference_id"], link["decision"], link["SICCode.SicText_1"]) == (
        "04417265",
        "match",
        "SIC of 04417265",
    )


def test_a_carried_column_must_be_there(publish):
    with pytest.raises(SamefirmError, match=r"no column Sector: .*Check --carry"):
        samefirm.dedupe(vendors(OKAPI), register=publish("basic", HOUSE), carry="Sector")
    with pytest.raises(SamefirmError, match="master list or register"):
        samefirm.dedupe(vendors(OKAPI), carry="name")


def test_a_register_is_a_master_list_in_dedupe_and_in_a_store(publish, tmp_path):
    register, rows, options = publish("basic", HOUSE), vendors(FENWOLD, MARLPIT), {"carry": "SICCode.SicText_1"}
    store = samefirm.Store(tmp_path / "firms.db")
    store.ingest(register, master="basic", **options)
    store.ingest(rows, "ours")
    store.export(tmp_path / "out", **options)
    deduped = samefirm.dedupe({"basic": register, "ours": rows}, master="basic", **options).crosswalk
    for crosswalk in (deduped, read_table(tmp_path / "out" / "crosswalk.csv")):
        ours = [(row["master_id"], row[options["carry"]]) for row in crosswalk.to_pylist() if row["source"] == "ours"]
        assert ours == [("04417265", "SIC of 04417265"), ("", "")]


def test_a_registers_own_column_of_parents_makes_groups():
    entries = vendors((*OKAPI, "3"), (*BRINDLE, "3"), ("Zebedee Holdings", "", "", ""), more=["Parent ID"])
    assert clusters(samefirm.dedupe(vendors(OKAPI, BRINDLE, MARLPIT), register=entries), "group") == [0, 0, 2]
