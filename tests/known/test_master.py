"""A master list, in `dedupe` and in a store alike, and the role `master_id` in `link` too."""

import csv
from pathlib import Path

import pyarrow as pa
import pytest

import samefirm
from samefirm.synthetic import linking_set

ERP = """
    id   | name                   | address        | city   | website
    0017 | Tarnwick Tools         | 4 Quarry Road  | Akron  | tarnwick.com
    0018 | Tarnwick Tools         | 9 Dock Street  | Toledo | tarnwick.com
    0019 | QUILLFEATHER BAKERY    | 12 Mill Road   | Dayton |
    0020 | Okapi Freight          | 1 Harbour Lane | Lima   |
"""
CRM = """
    id | name                    | address      | city   | master_id
    c1 | Quillfeather Bakery Inc | 12 Mill Rd   | Dayton |
    c2 | Halvorsen Optics        | 7 Elm Street | Canton |
    c3 | Halvorsen Optics Inc    | 7 Elm St     | Canton |
    c4 | Tarnwick Tools          |              |        | 18.0
    c5 | Zephyr Catering         | 80 Main St   | Reno   | 0020
    c6 | Brindle Dental          | 3 Oak Avenue | Boise  | 999
"""


@pytest.mark.parametrize("order", [("erp", "crm"), ("crm", "erp")])
def test_master_rows_stay_apart_and_give_their_ids_and_names(job, order):
    found = job({source: {"erp": ERP, "crm": CRM}[source] for source in order}, master="erp")
    assert found.clusters("company") == ["0017", "0018 c4", "0019 c1", "0020 c5", "c2 c3", "c6"]
    ids = {id: master for id, master in found.column("master_id").items() if id.startswith("c")}
    assert ids == {"c1": "0019", "c2": "", "c3": "", "c4": "0018", "c5": "0020", "c6": ""}
    assert {found.rows[id]["status"] for id in ("0017", "0018", "0019", "0020")} == {"resolved"}
    assert ("0017", "0018") not in found.asked
    assert {line["source_id"]: line["name"] for line in found["companies"]}["0019"] == "QUILLFEATHER BAKERY"


def test_ids_that_point_nowhere_or_to_a_stranger_are_listed(job):
    found = job({"erp": ERP, "crm": CRM}, master="erp")
    listed = [(line["source_id"], line["value"], line["points_to"]) for line in found["bad_ids"]]
    assert listed == [("c6", "999", ""), ("c5", "0020", "Okapi Freight")]
    assert "such as 999 in crm:c6: no row of the master list has this id" in found.notes


def test_a_row_that_fits_two_equal_master_rows_waits_and_they_do_not(job):
    erp = "id|name|city\n1|Okapi Freight|Lima\n2|Okapi Freight|Lima"
    found = job({"erp": erp, "crm": "id|name|city\nc1|Okapi Freight Inc|Lima"}, master="erp")
    assert found.column("status") == {"1": "resolved", "2": "resolved", "c1": "review"}
    assert (found.rows["c1"]["master_id"], set(found.asked)) == ("", {("1", "c1"), ("2", "c1")})


def test_lines_of_one_master_id_are_one_company_and_no_rivals(job):
    erp = "id|name|city|amount\n1|Okapi Freight|Lima|5\n1|Okapi Freight|Lima|6\n1|Okapi Freight Inc|Lima|7"
    found = job({"erp": erp, "crm": "id|name|city\nc1|Okapi Freight|Lima"}, master="erp")
    assert (found.rows["c1"]["master_id"], len(found["companies"])) == ("1", 1)


def test_a_store_keeps_a_sources_master_id_column_until_it_is_told_otherwise(store, table, exported):
    store.ingest(table(ERP), "erp", master="erp")
    crm = CRM.replace("master_id", "ERP Ref")
    store.ingest(table(crm), "crm", columns={"master_id": "ERP Ref"})
    assert store.ingest(table(crm), "crm").repeat
    store.ingest(table(crm + "c7 | Quoll Cranes | | | 0017"), "crm")
    assert exported().rows["c7"]["master_id"] == "0017"
    store.ingest(table(crm), "crm", columns={"master_id": "none"})
    store.ingest(table(crm + "c8 | Marlpit Farms | | | 0017"), "crm")
    assert exported().rows["c8"]["master_id"] == ""


def test_rows_get_the_master_rows_that_link_gives_them(store, exported):
    reference, records, _ = linking_set(300, 5)
    links = samefirm.link(reference, records, grain="company").links().to_pylist()
    linked = {(line["reference_id"], line["record_id"]) for line in links if line["decision"] == "match"}
    deduped = samefirm.dedupe({"erp": reference, "crm": records}, master="erp").crosswalk.to_pylist()
    store.ingest(reference, "erp", master="erp")
    for part in range(3):
        store.ingest(records.take(pa.array(range(part, len(records), 3))), "crm")
    for lines in (deduped, exported()["crosswalk"]):
        found = {(own["master_id"], own["source_id"]) for own in lines if own["source"] == "crm" and own["master_id"]}
        assert len(found & linked) > 0.95 * max(len(found), len(linked))
        assert len({own["company_id"] for own in lines if own["source"] == "erp"}) == len(reference)


def test_an_answer_moves_a_row_to_another_master_row_and_never_joins_two(table, tmp_path):
    decisions = table("left_id|right_id|decision\nc1|0020|same\n0017|0018|same")
    result = samefirm.dedupe({"erp": table(ERP), "crm": table(CRM)}, master="erp", decisions=decisions)
    ids = dict(zip(*result.crosswalk.select(["source_id", "master_id"]).to_pydict().values(), strict=True))
    assert [ids[id] for id in ("c1", "0017", "0018", "0019")] == ["0020", "0017", "0018", "0019"]
    assert any("`same` is not obeyed" in note for note in result.notes)
    assert samefirm.rerun(result.folder).crosswalk.equals(result.crosswalk)


def test_link_obeys_the_ids_and_lists_the_bad_ones(table):
    result = samefirm.link(table(ERP), table(CRM), decisions=table("left_id|right_id|decision\n0020|c5|different"))
    links = {own["record_id"]: own["reference_id"] for own in result.links().to_pylist() if own["decision"] == "match"}
    assert links == {"c1": "0019", "c4": "0018"}
    with Path(result.folder, "bad_ids.csv").open(encoding="utf-8-sig") as file:
        assert [line["source_id"] for line in csv.DictReader(file)] == ["c6", "c5"]
    assert "gives the reference's id" in samefirm.explain(result.folder, "0018", "c4").verdict


def test_another_systems_numbers_are_not_taken_for_the_masters():
    reference = linking_set(60, 5)[0]
    ids = reference[reference.column_names[0]].to_pylist()
    result = samefirm.link(reference, reference.append_column("master_id", pa.array(ids[7:] + ids[:7])))
    assert all(line["reference_id"] == line["record_id"] for line in result.links().to_pylist())
    assert any("not obeyed" in note for note in result.notes)


def test_explain_says_what_the_master_list_has_against_a_pair(job, store):
    found = job({"erp": ERP, "crm": CRM}, master="erp")
    where = store.path if store.path.exists() else found.folder
    assert "two rows of the master list" in samefirm.explain(where, "0017", "0018").verdict
    assert "belongs to 0018 in the master list" in samefirm.explain(where, "0017", "c4").verdict


def test_a_master_that_is_no_source_is_refused(table, store):
    with pytest.raises(samefirm.SamefirmError, match=r"There is no source sap \(found: erp\)"):
        samefirm.dedupe({"erp": table(ERP)}, master="sap")
    with pytest.raises(samefirm.SamefirmError, match="There is no source sap"):
        store.ingest(table(ERP), "erp", master="sap")
