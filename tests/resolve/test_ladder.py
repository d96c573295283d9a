"""The rungs, with the matcher's scores stated."""

from itertools import combinations

import pytest

from samefirm import SamefirmError

SYLLABLES = [consonant + vowel + "x" for consonant in "kmptz" for vowel in "aeiou"]


def at(name, address="12 Mill Road", city="Dayton", **more):
    return {"name": name, "address": address, "city": city, "region": "OH"} | more


def ein(name, number, **more):
    return {"name": name, "country": "US", "registration": number} | more


def site(name, website, **more):
    return {"name": name, "website": website} | more


def test_each_duplicate_names_the_strictest_rule_that_fits(ladder):
    rows = [
        at("Torvexa", website="torvexa.com", registration="31-4455667", country="US"),
        ein("TVX Holdings", "314455667"),
        {"name": "Sunny Crunch", "website": "torvexa.com"},
        at("Torvexa Labs"),
        at("Torvexa Inc", "9 Dock Street", "Toledo"),
        "TORVEXA LLC",
        "Brindle",
    ]
    found = ladder(rows, {(0, 3): 0.9}, same=[(0, 6)])
    assert found.companies == [list(range(7))]
    assert found.rules == ["decision", "domain", "name", "name_region", "registration", "site"]
    assert found.resolution.score[3] == pytest.approx(0.9)


def test_a_registration_number_overrides_different_domains(ladder):
    rows = [ein("Okapi", "314455667", website="okapi.com"), ein("Brindle", "314455667", website="brindle.com")]
    assert ladder(rows).companies == [[0, 1]]


def test_a_decision_overrides_different_numbers(ladder):
    assert ladder([ein("Okapi", "314455667"), ein("Okapi", "527788990")], same=[(0, 1)]).companies == [[0, 1]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"registration": "314455667", "country": "US"}, {"registration": "527788990", "country": "US"}),
        ({"registration": "552100554", "country": "FR"}, {"registration": "7010001008844", "country": "JP"}),
    ],
)
def test_different_numbers_stop_a_domain_and_ask(ladder, first, second):
    found = ladder([site("Okapi France SAS", "okapi.com", **first), site("Okapi Japan KK", "okapi.com", **second)])
    assert found.companies == [[0], [1]]
    assert found.questions[0, 1].endswith("same website; different registration numbers")


def test_a_row_whose_name_shows_its_side_of_a_divided_domain_joins_it(ladder):
    rows = [ein("Okapi East", "314455667"), ein("Okapi West", "527788990"), {"name": "Okapi West"}]
    assert ladder([row | {"website": "okapi.com"} for row in rows]).companies == [[0], [1, 2]]


def test_a_number_that_cannot_be_checked_needs_the_name_or_the_place(ladder):
    okapi = at("Okapi Freight", registration="314455667", country="US")
    for other, merged in (({"name": "Okapi Hauling"}, True), (at("Brindle"), True), ({"name": "Brindle"}, False)):
        found = ladder([okapi, other | {"registration": "314455667"}])
        assert (len(found.companies), list(found.questions)) == ((1, []) if merged else (2, [(0, 1)]))


def test_a_german_register_number_needs_the_name_too(ladder):
    rows = [{"name": name, "registration": "HRB 12345", "country": "DE"} for name in ("Okapi", "Brindle", "Okapi AG")]
    assert ladder(rows).companies == [[0, 2], [1]]


def test_a_number_under_a_dozen_unrelated_names_is_a_placeholder(ladder):
    assert len(ladder([ein(f"{letter}orvexa", "314455667") for letter in "bcdfghjklmnp"]).companies) == 12


def test_vetoes_hold_between_whole_clusters(ladder):
    rows = [at("Okapi Labs", website="okapi.com"), at("Okapi Lbs"), at("Okapi Research", website="okapilab.org")]
    found = ladder(rows, {(0, 1): 0.99, (1, 2): 0.9, (0, 2): 0.6})
    assert found.companies == found.sites == [[0, 1], [2]]
    assert [reason.split("; ")[0] for reason in found.questions.values()] == ["different website"]


def test_a_row_that_fits_two_clashing_companies_equally_joins_neither(ladder):
    rows = [at("Okapi Labs", website="okapi.com"), at("Okapi Lbs"), at("Okapi Research", website="okapilab.org")]
    found = ladder(rows, {(0, 1): 0.95, (1, 2): 0.95, (0, 2): 0.6})
    assert len(found.companies) == 3
    assert "fits two companies equally" in found.questions[0, 1]
    assert "fits two companies equally" in found.questions[1, 2]


@pytest.mark.parametrize(("to_legal", "companies"), [(0.95, [[0], [1], [2]]), (0.8, [[0, 2], [1]])])
def test_one_weak_link_does_not_chain_two_businesses(ladder, to_legal, companies):
    found = ladder([at("Alder Dental"), at("Alder Legal"), at("Alder")], {(0, 2): 0.95, (1, 2): to_legal})
    assert found.companies == companies
    assert (1, 2) in found.questions


def test_numbered_names_stay_apart_whatever_the_matcher_says(ladder):
    assert len(ladder([at("Tarnwick Fund II"), at("Tarnwick Fund III")], {(0, 1): 0.99}).companies) == 2


def test_beside_a_website_an_email_domain_counts_only_if_it_is_evidently_the_firms(ladder):
    rows = [site("Okapi", "okapi.com", email="ap@okapitools.de"), site("OT Sales", "okapitools.de")]
    rows += [site("Brindle", "brindle.com", email="books@torvexa.com"), site("Torvexa Accounting", "torvexa.com")]
    assert ladder(rows).companies == [[0, 1], [2], [3]]


def test_a_domain_under_many_unrelated_names_is_no_identity(ladder):
    names = ["Okapi", "Brindle Farms", "Torvexa", "Valleynet", "Valleynet Services"]
    rows = [{"name": name, "email": f"{name[:9]}@valleynet.com".replace(" ", "")} for name in names]
    assert ladder(rows).companies == [[0], [1], [2], [3, 4]]
    brands = [site(name, "valleynet.com") for name in names]
    assert ladder(brands).companies == [[0], [1], [2], [3, 4]]
    assert len(ladder(brands, names_per_domain=3).companies) == 1


@pytest.mark.parametrize(
    "marked", ["Plant 2", "- Store #114", "Warehouse B", "(Toledo Plant)", "HQ", "Head Office", "Plant No. 3 East"]
)
def test_a_site_marker_makes_another_site_of_the_company(ladder, marked):
    found = ladder([at("Torvexa"), at(f"Torvexa {marked}", "9 Dock Street", "Toledo")])
    assert (found.companies, found.sites) == ([[0, 1]], [[0], [1]])


def test_a_marker_word_alone_is_part_of_the_name(ladder):
    assert len(ladder([at("Okapi"), at("Okapi Branch", "9 Dock Street")]).companies) == 2


def test_a_generic_name_in_one_region_goes_to_review(ladder):
    found = ladder([at("Precision Machine"), at("Precision Machine", "9 Dock Street", "Cleveland")])
    assert found.questions == {(0, 1): "same generic name; different street"}


def test_a_generic_name_at_one_address_is_one_site(ladder):
    assert ladder([at("Precision Machine"), at("Precision Machine Inc", "12 Mill Rd")]).sites == [[0, 1]]


def test_a_name_in_two_regions_is_one_company_only_if_the_matcher_is_sure(ladder):
    rows = [at("Torvexa", city="Springfield"), at("Torvexa", "9 Dock Street", "Springfield", region="IL")]
    assert (ladder(rows).companies, ladder(rows).questions) == ([[0], [1]], {})
    assert list(ladder(rows, {(0, 1): (0, 0.4, 0.4)}).questions) == [(0, 1)]
    found = ladder(rows, {(0, 1): (0, 0.9, 0.9)})
    assert (found.companies, found.sites, found.rules) == ([[0, 1]], [[0], [1]], ["name"])


def test_a_group_gathers_companies_and_merges_no_rows(ladder):
    rows = ["Banco Tarnwick", "Banco Tarnwick Mexico", "Okapi"]
    found = ladder(rows, {(0, 1): (0, 0.1, 0.9)})
    assert (found.companies, found.groups) == ([[0], [1], [2]], [[0, 1], [2]])
    assert len(ladder(rows, {(0, 1): (0, 0.1, 0.9)}, different=[(0, 1, "group")]).groups) == 3
    assert ladder(rows, same=[(1, 2, "group")]).groups == [[0], [1, 2]]


def test_a_national_arm_with_its_parents_website_is_of_its_group(ladder):
    found = ladder([site("Okapi", "okapi.com", country="US"), site("Okapi Japan KK", "okapi.com", country="JP")])
    assert (found.companies, found.groups, list(found.questions)) == ([[0], [1]], [[0, 1]], [(0, 1)])


def test_different_sites_may_still_be_one_company(ladder):
    found = ladder([at("Torvexa"), at("Torvexa Inc")], {(0, 1): 0.99}, different=[(0, 1, "site")])
    assert (found.companies, found.sites) == ([[0, 1]], [[0], [1]])


def test_one_name_at_one_door_may_have_a_new_website(ladder):
    rows = [at("Okapi Labs", website="okapi.com"), at("Okapi Labs", website="okapilab.org")]
    assert ladder(rows, {(0, 1): 0.99}).sites == [[0, 1]]


@pytest.mark.parametrize(
    ("first", "near", "far"),
    [
        ({"city": "Leeds"}, {"city": "LEEDS", "address": "9 Dock Street"}, {"city": "Bristol"}),
        ({"lat": "52.0", "lon": "4.0"}, {"lat": "51.6", "lon": "3.9"}, {"lat": "48.1", "lon": "11.6"}),
    ],
)
def test_without_regions_a_city_or_nearness_stands_for_one(ladder, first, near, far):
    assert ladder([{"name": "Torvexa"} | place for place in (first, near, far)]).companies == [[0, 1], [2]]


def test_a_name_alone_needs_exactly_one_company_with_it(ladder):
    assert ladder([at("Torvexa"), "Torvexa Inc"]).companies == [[0, 1]]
    found = ladder(
        [at("Torvexa"), at("Torvexa", "9 Dock Street", "Austin", region="TX"), "Torvexa Inc"], {(0, 2): 0.99}
    )
    assert (len(found.companies), set(found.questions)) == (3, {(0, 2), (1, 2)})


def test_a_name_alone_does_not_cross_countries(ladder):
    found = ladder([{"name": "Torvexa", "country": "FR"}, {"name": "Torvexa", "country": "JP"}])
    assert (len(found.companies), list(found.questions)) == (2, [(0, 1)])


def test_a_sure_spelling_joins_a_row_without_a_location(ladder):
    found = ladder([at("Torvexa Plastics"), "Torvexa Plastcs", "Torvexa"], {(0, 1): 0.95, (0, 2): 0.5})
    assert (found.companies, list(found.questions)) == ([[0, 1], [2]], [(0, 2)])


def test_a_spelling_is_no_bridge_between_two_located_companies(ladder):
    rows = [at("Torvexa Plastics"), at("Torvexo Plastics", "9 Dock St", "Austin", region="TX"), "Torvex Plastics"]
    assert len(ladder(rows, {(0, 2): 0.95, (1, 2): 0.95, (0, 1): 0.6}).companies) == 3


def test_a_name_that_spans_two_domains_is_a_brand_split(ladder):
    found = ladder([site("Torvexa", "torvexa.com"), site("Torvexa", "tvx.io"), "Torvexa"], {(0, 2): 0.99})
    assert len(found.companies) == 3
    assert len(found.questions) == 3
    assert "brand split" in found.questions[0, 1]


def test_a_former_name_on_the_row_counts_but_a_franchise_does_not(ladder):
    assert len(ladder([at("Torvexa f/k/a Brindle Dental"), at("Brindle Dental", "9 Dock Street")]).companies) == 1
    owners = [at("Okapi LLC dba Zorbo"), at("Torvexa LLC dba Zorbo", "9 Dock Street")]
    assert len(ladder(owners).companies) == 2


@pytest.mark.parametrize("name", ["", "N/A", "None", "UNKNOWN", "One-time vendor"])
def test_a_placeholder_is_no_name(ladder, name):
    found = ladder([name, name, {"name": name, "region": "OH"}])
    assert (len(found.companies), found.questions) == (3, {})


def test_bare_websites_collapse_by_domain_and_look_alikes_go_to_review(ladder):
    websites = ["brindle.com", "HTTPS://www.Brindle.com/a?utm=1", "shop.brindle.com", "brindle.de"]
    found = ladder([{"website": website} for website in (*websites, "torvexa.com", "torvxea.com", "okapi.com")])
    assert found.companies == found.sites == [[0, 1, 2], [3], [4], [5], [6]]
    assert list(found.questions.values()) == [
        "no name; one name under two domain endings",
        "no name; domains one keystroke apart",
    ]


def test_look_alike_domains_of_plainly_different_firms_are_no_question(ladder):
    assert not ladder([site("Brindle Farms", "brindle.com"), site("Bridle & Saddle Makers", "bridle.com")]).questions


@pytest.mark.parametrize(
    ("rows", "score", "reason"),
    [
        (
            [at("Okapi", phone="937 555 2368"), at("Brindle", phone="9375552368")],
            0.01,
            "different name; same address; same phone",
        ),
        (
            [at("Okapi Nursery"), at("County Schools - Okapi Nursery")],
            0.01,
            "one name has more words; a rare word in common; same address",
        ),
        (["Torvexa Plastics", "Torvexa Plastcs"], 0.01, "name spelt differently"),
    ],
)
def test_strong_hints_are_asked_whatever_the_matcher_says(ladder, rows, score, reason):
    found = ladder(rows, {(0, 1): score})
    assert (found.companies, found.questions) == ([[0], [1]], {(0, 1): reason})


def test_there_is_one_question_for_each_pair_of_companies(ladder):
    rows = [at("Okapi Labs"), at("Okapi Lab"), at("Okapi Tools"), at("Okapi Tool")]
    scores = {(0, 1): 0.99, (2, 3): 0.99, (0, 2): 0.3, (0, 3): 0.4, (1, 2): 0.3, (1, 3): 0.3}
    assert list(ladder(rows, scores).questions) == [(0, 3)]


def test_a_different_judgement_undoes_a_merge_and_is_not_asked_again(ladder):
    found = ladder(
        [site("Okapi", "okapi.com"), site("Okapi Tools", "okapi.com"), site("Okapi Inc", "okapi.com")],
        different=[(0, 1)],
    )
    assert (found.companies, found.questions) == ([[0, 2], [1]], {})


def test_a_forbidden_pair_stays_apart_even_if_other_answers_chain_it(ladder):
    found = ladder(["Okapi", "Brindle", "Torvexa"], same=[(0, 1), (1, 2)], different=[(0, 2)])
    assert found.resolution.company[0] != found.resolution.company[2]
    assert len(found.resolution.overruled) == 1


def test_same_joins_the_sites_only_of_a_pair_that_might_be_one_site(ladder):
    rows = [at("Okapi"), at("Okapi Tools", "12 Mill Lane"), at("Okapi", "9 Dock Street", "Austin", region="TX")]
    found = ladder(rows, {(0, 1): 0.4}, same=[(0, 1), (0, 2)])
    assert (found.companies, found.sites) == ([[0, 1, 2]], [[0, 1], [2]])


def test_a_vague_row_goes_to_the_only_site_that_it_can_mean(ladder):
    places = [at("Okapi"), at("Okapi", "9 Dock Street", "Toledo"), at("Okapi", "", "Toledo"), {"name": "Okapi"}]
    assert ladder([row | {"website": "okapi.com"} for row in places]).sites == [[0], [1, 2], [3]]


def test_known_clusters_are_kept_and_only_new_rows_cause_merges_or_doubts(ladder):
    rows = [site("Okapi", "okapi.com"), site("Torvexa", "tvx.io"), "Brindle", "Brindle Inc", site("", "tvx.io")]
    found = ladder(rows, known=([5, 6, 7, 8], [1, 1, 2, 3]))
    assert (found.companies, found.questions) == ([[0, 1, 4], [2], [3]], {})
    merges = found.resolution.merges
    merges = merges.take(merges.at("company"))
    assert len(merges.left)
    assert all(4 in pair for pair in zip(merges.left, merges.right, strict=True))


def test_written_pairs_name_rows_by_id_name_or_domain(ladder):
    rows = [site("Okapi", "okapi.com"), site("Okapi", "okapi.de"), "Brindle", "Torvexa", "Torvexa Inc"]
    always = [[{"domain": "www.okapi.com"}, {"domain": "okapi.de"}], [{"name": "BRINDLE LTD"}, "3"], ["0", "99"]]
    found = ladder(rows, always=always, never=[["3", {"source": "list", "id": "4"}]])
    assert found.companies == [[0, 1], [2, 3], [4]]
    assert found.rules == ["written", "written"]
    assert found.resolution.notes == ["rules.always names 99, which fits no row."]


def test_an_ambiguous_id_in_a_rule_is_refused(ladder):
    rows = [{"id": "1", "source": "erp", "name": "Okapi"}, {"id": "1", "source": "crm", "name": "Brindle"}]
    with pytest.raises(SamefirmError, match="ambiguous, since it is in crm and erp"):
        ladder(rows, always=[["1", {"name": "Okapi"}]])


def test_a_side_of_a_rule_needs_exactly_one_way_to_find_rows(ladder):
    with pytest.raises(SamefirmError, match="exactly one of id, name and domain"):
        ladder(["Okapi"], never=[[{"source": "erp"}, "1"]])


def test_a_former_name_joins_the_buyer_despite_its_own_domain(ladder):
    rows = [site("Torvexa Inc", "torvexa.com"), site("HARLOW DENTAL LLC", "harlowdental.com")]
    assert ladder(rows, former_names={"Torvexa": ["Harlow Dental"]}).companies == [[0, 1]]


def test_a_distributors_name_and_domain_say_nothing(ladder):
    rows = [at("Zorbo Supply"), at("Zorbo Supply", "9 Dock Street"), at("Okapi c/o Zorbo Supply", "1 Elm St"), "Okapi"]
    rows = [*(row | {"email": "orders@zorbo.com"} for row in rows[:3]), rows[3]]
    assert ladder(rows).companies[0][:2] == [0, 1]
    found = ladder(rows, distributors={"names": ["Zorbo Supply Co."], "domains": ["zorbo.com"]})
    assert found.companies == [[0], [1], [2, 3]]


def test_an_extra_shared_host_is_no_identity(ladder):
    rows = [site("Town Pages", "townpages.net"), site("Brindle", "www.townpages.net")]
    assert (len(ladder(rows).companies), len(ladder(rows, shared_hosts=["townpages.net"]).companies)) == (1, 2)


def test_accounts_per_contact_collapse_through_the_email_domain(ladder):
    people = ["Ana Ruiz", "Bo Chen", "Cy Obi", "Di Novak"]
    rows = [
        {"source": "shop", "name": name, "email": f"{name[:2]}@okapi.com", "website": f"{name[:2]}x.org"}
        for name in people
    ]
    rows += [
        {"source": "shop", "name": "Ed Lund", "email": "ed@gmail.com"},
        {"source": "erp"} | site("Okapi", "okapi.com"),
    ]
    assert len(ladder(rows).companies) == 6
    assert ladder(rows, account_per_contact=["shop"]).companies == [[0, 1, 2, 3, 5], [4]]


def test_a_group_must_agree_as_a_whole_so_a_joint_name_chains_no_families(ladder):
    rows = ["Okapi", "Okapi Energy", "Okapi Bank", "Brindle", "Okapi Brindle Venture"]
    scores = {(0, 1): 0.95, (0, 2): 0.9, (1, 2): 0.6, (0, 4): 0.88, (3, 4): 0.99}
    found = ladder(rows, {pair: (0, 0, score) for pair, score in scores.items()})
    assert (len(found.companies), found.groups) == (5, [[0, 1, 2], [3, 4]])


@pytest.mark.parametrize(("other", "sites"), [(0.2, [[0, 2, 3], [1]]), (0.9, [[0], [1], [2, 3]])])
def test_a_bare_name_goes_to_the_site_that_it_matches_unless_another_fits_as_well(ladder, other, sites):
    rows = [at("Okapi Labs"), at("Okapi Foods", "9 Dock Street", "Toledo"), *[{"name": "Okapi Labs"}] * 2]
    found = ladder([row | {"website": "okapi.com"} for row in rows], {(0, 2): 0.9, (1, 2): other})
    assert (found.companies, found.sites) == ([[0, 1, 2, 3]], sites)


@pytest.mark.parametrize(("pharmacies", "sites"), [(1, [[0, 1, 2]]), (2, [[0, 1], [2, 3]])])
def test_in_a_long_list_only_a_lone_row_gets_the_benefit_of_the_doubt(ladder, monkeypatch, pharmacies, sites):
    monkeypatch.setattr("samefirm.match.index.LONG_RECORDS", 0)
    rows = [*[at("Okapi Hospital", website="okapi.com")] * 2, *[at("Okapi Pharmacy", website="okapi.com")] * pharmacies]
    assert ladder(rows, {(0, 2): 0.4}).sites == sites


@pytest.mark.parametrize("long_from", [0, 1000])
def test_a_row_that_matches_all_of_two_large_families_joins_one_of_them(ladder, monkeypatch, long_from):
    monkeypatch.setattr("samefirm.match.index.LONG_RECORDS", long_from)
    letters = [first + second + third for first in "bdfgk" for second in "aeiou" for third in "lmrs"]
    rows = [{"name": f"{brand} {own}ant"} for brand in ("Torvexa", "Quillon") for own in letters]
    families, bridge = [range(100), range(100, 200)], 200
    scores = {pair: (0, 0, 0.999) for family in families for pair in combinations(family, 2)}
    scores |= {(row, bridge): (0, 0, 0.99 if row < 100 else 0.98) for row in range(200)}
    found = ladder([*rows, {"name": "Zelmark Venture"}], scores)
    assert found.groups == [[*families[0], bridge], [*families[1]]]


def test_a_long_list_makes_no_chain_of_names_that_each_match_only_their_neighbours(ladder, monkeypatch):
    monkeypatch.setattr("samefirm.match.index.LONG_RECORDS", 0)
    words = ["Alder", "Brindle", "Corvexa", "Dunmow", "Elvaston", "Fenwold", "Garnock", "Hexley", "Ingleby", "Jarrow"]
    rows = [{"name": f"{word} Mills"} for word in words]
    scores = {(one, other): 0.95 for one in range(10) for other in range(one + 1, min(one + 3, 10))}
    assert all(max(group) - min(group) <= 4 for group in ladder(rows, scores).groups)


def test_a_name_of_words_that_many_strangers_have_is_no_reason_to_merge_but_a_chains_name_is(ladder):
    owners = [f"{start}{end}" for start in ("Ar", "Bel", "Cor", "Dun", "Eld", "Fen") for end in SYLLABLES]
    strangers = [at(f"{owner} Velmorie", f"{number} Mill Road", "Quenby") for number, owner in enumerate(owners, 1)]
    chain = [at("Torvexa", f"{number} {owner} Street", "Quenby") for number, owner in enumerate(owners, 1)]
    namesakes = [at("Quenby Velmorie", address, "Quenby") for address in ("3 Dock Street", "80 Hill Lane")]
    assert ladder(namesakes).companies == [[0, 1]]
    assert ladder(namesakes + strangers).companies[:2] == [[0], [1]]
    assert len(ladder(chain).companies) == 1


def test_house_numbers_whose_digits_change_places_are_two_sites(ladder):
    rows = [{"name": "Torvexa Plastics", "address": f"{number} Mill Road, Dayton, OH"} for number in ("12-34", "14-32")]
    found = ladder(rows, {(0, 1): (0.3, 0.99, 0.99)})
    assert (found.companies, len(found.sites)) == ([[0, 1]], 2)


def test_a_bare_name_does_not_bridge_a_partnership_and_its_general_partner(ladder):
    rows = [at(f"Torvexa Fenster{form}") for form in (" GmbH & Co. KG", " GmbH", "")]
    found = ladder(rows, dict.fromkeys(combinations(range(3), 2), 0.99))
    assert not any({0, 1} <= set(company) for company in found.companies)
    assert found.questions
