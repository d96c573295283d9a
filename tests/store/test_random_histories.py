"""Random ingests, merges, answers and undos, checked after each step."""

import random
import sqlite3
from collections import defaultdict
from contextlib import closing

import pyarrow as pa
import pytest

from samefirm.store.database import transaction
from samefirm.store.replay import derive_all

NAMES = ("Tarnwick Tools", "Okapi Freight", "Quillfeather Bakery", "Zorvane Holdings", "Brindle Coffee")
DECISIONS = ["left_source", "left_id", "right_source", "right_id", "decision"]


def random_file(rng):
    lines = ["id|name|website|registration|country|city|region"]
    for id in rng.sample(range(8), rng.randint(1, 5)):
        name = rng.choice(NAMES)
        website = rng.choice(["", name.split()[0] + ".com", rng.choice(NAMES).split()[0] + ".com"])
        registration = rng.choice(["", "", f"0451287{rng.randrange(4)}"])
        lines.append(f"{id}|{name}|{website}|{registration}|GB|{rng.choice(['', 'Leeds', 'York'])}|")
    return rng.choice("abc"), "\n".join(lines)


def query(store, sql):
    with closing(sqlite3.connect(store.path)) as db:
        return db.execute(sql).fetchall()


def state(store):
    """All that is derived. Log entries are left out, as a merge that is made again gets a new one."""
    members = query(store, "SELECT sighting, company, site, rank FROM members WHERE active")
    return members, sorted(query(store, "SELECT left_company, right_company, held FROM queue"), key=str)


def check_counts(store, files):
    """Against a plain count over the files that are in force."""
    company_of = dict(query(store, "SELECT sighting, company FROM listed"))
    sources = defaultdict(set)
    for sighting, source in query(store, "SELECT id, source FROM sightings"):
        if sighting in company_of:
            sources[company_of[sighting]].add(source)
    stats = store.stats()
    assert stats.companies == len(sources)
    assert stats.sightings == len({(source, row) for source, text in files for row in text.splitlines()[1:]})
    assert stats.rows == sum(text.count("\n") for _, text in files)
    for source, counts in stats.sources.items():
        assert counts.only == sum(own == {source} for own in sources.values())
        assert counts.shared == sum(own > {source} for own in sources.values())


def check_rejections(store):
    company_of = dict(query(store, "SELECT sighting, company FROM members"))
    for left, right in query(store, "SELECT left_sighting, right_sighting FROM live_log WHERE action = 'different'"):
        assert company_of[left] != company_of[right]


def check_derivation(store):
    """What each command left behind is what the whole log gives."""
    before = state(store)
    with transaction(store.path, 0, write=True) as db:
        derive_all(db)
    assert state(store) == before


@pytest.mark.parametrize("seed", [0, 1, 2, 44])
def test_no_evidence_is_lost_counts_reconcile_and_undo_restores(shop, seed):
    rng, store = random.Random(seed), shop.store
    first = random_file(rng)
    in_force, undone, evidence = {shop.ingest(*first).run: first}, [], ([], [])
    for _ in range(30):
        before, entry = state(store), None
        companies = sorted({company for _, company, _, _ in before[0]})
        merges = [entry.id for entry in store.log().entries if entry.action == "merge" and not entry.undone]
        match rng.choice(["ingest", "ingest", "ingest", "return", "merge", "answer", "answers", "reject", "withdraw"]):
            case "merge" if len(companies) > 1:
                entry = store.merge(*(f"C{company}" for company in rng.sample(companies, 2))).entry
            case "answer" if store.pairs_left():
                entry = store.decide(rng.choice(store.pairs()).key, rng.random() < 0.5).entry
                if rng.random() < 0.5:
                    store.undo(entry)
                    assert state(store)[0] == before[0] and len(state(store)[1]) == len(before[1])
                entry = None
            case "answers" if store.pairs_left():
                rows = (
                    (pair.left.source, pair.left.source_id, pair.right.source, pair.right.source_id, "same")
                    for pair in store.pairs()
                )
                store.apply_decisions(pa.table(list(zip(*rows, strict=True)), DECISIONS))
            case "reject" if merges:
                store.undo(rng.choice(merges))
            case "withdraw" if in_force:
                store.undo(run=(run := rng.choice(list(in_force))))
                undone.append(in_force.pop(run))
            case kind:
                file = undone.pop() if kind == "return" and undone else random_file(rng)
                ingested = shop.ingest(*file)
                in_force[ingested.run] = file
                if not ingested.repeat and rng.random() < 0.3:
                    store.undo(run=ingested.run)
                    undone.append(in_force.pop(ingested.run))
                    assert state(store) == before
        if entry and rng.random() < 0.5:
            store.undo(entry)
            assert state(store)[0] == before[0]
        now = query(store, "SELECT * FROM sightings"), query(store, "SELECT * FROM log")
        assert all(new[: len(old)] == old for old, new in zip(evidence, now, strict=True))
        evidence = now
        check_counts(store, in_force.values())
        check_rejections(store)
        check_derivation(store)
