"""Whatever is corrected after whatever, the results obey, the page shows what the files hold, and all comes back."""

import random
from contextlib import closing

import pytest

import samefirm
from samefirm.config import Config
from samefirm.page.server import open_subject
from samefirm.page.subject import Undo
from samefirm.page.views import Views
from samefirm.synthetic import duplicated_list
from samefirm.tables import read_table


def clusters(view, grain):
    return {frozenset(view.keys[view.rows_of(grain, label)].tolist()) for label in set(view.labels[grain].tolist())}


def correct_at_random(views, view, choose):
    """Make a split, a join or a move. Return its undo, its grain and the clusters that it should give."""
    grain = choose.choice(["company", "group"])
    member_of = view.labels["company"].tolist() if grain == "group" else range(len(view.keys))
    label, target = (int(view.labels[grain][choose.randrange(len(view.keys))]) for _ in range(2))
    rows, theirs = (view.rows_of(grain, own).tolist() for own in (label, target))
    members = sorted({member_of[row] for row in rows})
    ticked = choose.sample(members, choose.randint(1, len(members)))
    is_split = len(ticked) < len(members) and (target == label or choose.random() < 0.5)
    if target == label and not is_split:
        return correct_at_random(views, view, choose)
    into = None if is_split else (str(view.keys[target]), view.state(grain, target))
    keys = tuple(str(view.keys[member]) for member in ticked)
    undo = views.correct(grain, str(view.keys[label]), view.state(grain, label), keys, into)["undo"]
    moved = {row for row in rows if member_of[row] in ticked}
    expected = moved.union(() if is_split else theirs), set(rows) - moved
    return undo, grain, {frozenset(view.keys[list(own)].tolist()) for own in expected if own}


@pytest.mark.parametrize(("kind", "steps"), [("folder", 15), ("store", 25)])
def test_corrections_are_obeyed_and_taken_back(target, tmp_path, kind, steps):
    choose, undos = random.Random(1), []
    with closing(open_subject(place := target("firms", kind), Config())) as subject:

        def applied():
            if kind == "folder":
                samefirm.rerun(place)
                subject.refresh()
            return subject.overview()

        views, view = Views(subject, Config()), subject.overview()
        before = [clusters(view, grain) for grain in ("company", "group")]
        for step in range(1, steps + 1):
            undo, grain, expected = correct_at_random(views, view, choose)
            undos.append(undo)
            view = subject.overview()
            assert expected <= clusters(view, grain)
            if step % 5 == 0:  # A run gives what the page has shown meanwhile.
                foreseen, view = clusters(view, "company"), applied()
                assert clusters(view, "company") == foreseen

        folder = place if kind == "folder" else samefirm.Store(place).export(tmp_path / "export").folder
        for grain, table in (("company", "companies.csv"), ("group", "groups.csv")):
            shown = {view.ids[grain][at].as_py(): view.name(grain, at) for at in view.clusters(grain, view.counted)}
            assert shown == {line[f"{grain}_id"]: line["name"] for line in read_table(folder / table).to_pylist()}
        for undo in reversed(undos):
            views.undo(undo)
        view = applied()
        assert [clusters(view, grain) for grain in ("company", "group")] == before


def as_shown(view):
    joins = view.joins()
    keys = map(joins.key, range(len(joins.left)))
    ends = view.keys[joins.left].tolist(), view.keys[joins.right].tolist()
    rows = [
        [(view.keys[label], view.ids[grain][row], view.name(grain, label)) for row, label in enumerate(labels)]
        for grain, labels in view.labels.items()
    ]
    return rows, view.standing.tolist(), sorted(zip(keys, *ends, joins.reason.to_pylist(), strict=True))


def test_an_open_page_shows_a_store_as_a_new_one_would_whatever_has_been_done(tmp_path):
    rows, choose, undos = duplicated_list(300, seed=3)[0], random.Random(2), []
    (store := samefirm.Store(tmp_path / "firms.db", learn=False)).ingest(rows[:250], "erp")
    commands = {
        8: lambda: store.ingest(rows[20:], "erp", snapshot=True),
        14: lambda: store.erase(f"erp:{rows['id'][30]}"),
        20: lambda: store.undo(run=2),
    }
    with closing(open_subject(store.path, Config())) as subject:
        views = Views(subject, Config())
        for step in range(30):
            if step in commands:
                commands[step]()
            elif step % 4 == 0:
                pair = views.queue()["question"]["pairs"][0]
                undos.append(views.answer(((pair["key"], pair["state"]),), choose.random() < 0.7)["undo"])
            elif step % 4 == 1:
                store.undo(choose.choice(store.merges()).key)
            elif step % 4 == 2:
                pair = choose.choice(store.merges())
                undos.append(Undo(entry=store.split(f"erp:{pair.left.source_id}").entry))
            else:
                views.undo(undos.pop(choose.randrange(len(undos))))
            with closing(open_subject(store.path, Config())) as fresh:
                assert as_shown(subject.overview()) == as_shown(fresh.overview())
            assert views.about()["open"] == store.pairs_left()


@pytest.mark.parametrize("kind", ["folder", "store"])
def test_a_row_that_moves_to_a_company_of_another_group_does_not_tie_the_two_groups(target, kind):
    with closing(open_subject(place := target("firms", kind), Config())) as subject:
        views = Views(subject, Config())
        brindle, yarrow = (views.search(name)["lines"][0] for name in ("brindle", "yarrow bakery"))
        views.correct("company", brindle["row"], brindle["state"], (brindle["row"],), (yarrow["row"], yarrow["state"]))
        if kind == "folder":
            samefirm.rerun(place)
            subject.refresh()
        assert views.cluster(brindle["row"], "group")["head"]["size"] == "1 company"
        assert views.cluster(brindle["row"])["head"]["size"] == "2 rows"
