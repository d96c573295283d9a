import numpy as np
import pytest

import samefirm
from samefirm.results.queue import most_questions

ONE_PAIR_AN_HOUR = {"pairs_per_minute": 1 / 60}


def asked(result):
    return [{line["left_id"], line["right_id"]} for line in result.review.to_pylist()]


def test_the_queue_shows_all_columns_of_both_rows(websites):
    review = samefirm.dedupe([row | {"source": "fair", "score": "A"} for row in websites]).review
    sides = [
        f"{side}_{name}"
        for name in ("source", "id", "website", "spend", "owner", "source_", "score")
        for side in ("left", "right")
    ]
    assert review.column_names == ["pair", *sides, "grain", "format", "score", "reason", "decision"]


def test_priority_ranks_by_the_money_of_both_companies(websites):
    assert samefirm.dedupe(websites, priority="Spend").review["priority"].to_pylist() == [90_500.5, 1200]


def test_hours_set_the_length_of_the_queue_and_nothing_else(websites):
    whole, short = samefirm.dedupe(websites), samefirm.dedupe(websites, review_hours=1, rules=ONE_PAIR_AN_HOUR)
    assert (len(whole.review), len(short.review), short.queue.hours) == (2, 1, 1)
    assert short.crosswalk["company_id"] == whole.crosswalk["company_id"]
    assert (short.costs[-1].pairs, short.costs[-1].hours) == (2, 2)
    assert not samefirm.dedupe(websites, review_hours=0).review


@pytest.mark.parametrize(("rich", "id"), [(0, "7"), (2, "9")])
def test_too_few_hours_go_to_the_pairs_with_the_most_money(websites, rich, id):
    websites[rich]["spend"] = "5,000,000"
    (pair,) = asked(samefirm.dedupe(websites, review_hours=1, priority="spend", rules=ONE_PAIR_AN_HOUR))
    assert id in pair


def test_three_questions_among_three_companies_promise_at_most_two_duplicates():
    result = samefirm.dedupe([{"website": f"brindle.{ending}"} for ending in ("com", "de", "fr")])
    assert result.queue.pairs == 3
    assert result.queue.duplicates == pytest.approx(2 * result.review["score"][0].as_py())


def test_links_queue_is_sized_and_ranked_in_the_same_way(lines):
    ours = [
        {"name": name, "city": city} for name in ("Okapi Software", "Torvexa Plastics") for city in ("Austin", "Denver")
    ]
    theirs = [{"name": "Okapi Software", "spend": "5"}, {"name": "Torvexa Plastics", "spend": "(700)"}]
    result = samefirm.link(ours, theirs, "out", priority="spend", review_hours=2, rules=ONE_PAIR_AN_HOUR)
    assert (result.to_review, result.queued) == (4, 2)
    assert [(line["right_id"], line["priority"]) for line in lines("out/review.csv")] == [("2", "700")] * 2


def test_a_long_queue_keeps_its_likeliest_pairs_and_counts_the_rest(websites):
    whole, short = samefirm.dedupe(websites), samefirm.dedupe(websites, linking={"review_limit": 1})
    assert short.review["score"].to_pylist() == [max(whole.review["score"].to_pylist())]
    assert (whole.queue.left_out, short.as_dict()["left_out_of_review"]) == (0, 1)
    assert "1 more doubtful pair is kept apart and not asked." in str(short)
    assert len(samefirm.dedupe(websites, linking={"review_limit": 1}, review_hours=1).review) == 2


@pytest.mark.parametrize(("merged", "most"), [(0, 500), (400, 800), (9000, 10_000)])
def test_a_list_in_which_few_rows_merge_gets_few_questions(merged, most):
    assert most_questions(np.append(np.zeros(merged + 1), np.arange(merged + 1, 20_000)), 10_000) == most
