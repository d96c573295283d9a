"""The contest between a record's rivals, with their log-odds stated."""

import numpy as np
import pytest

from samefirm.judge import Finding
from samefirm.match.model import load_model
from samefirm.match.scores import Scores
from samefirm.resolve.assignment import contest


@pytest.mark.parametrize("log_odds", [8.5, 10.5, 14.0])
def test_of_two_rows_that_a_rule_joins_the_likelier_wins_however_sure_it_is(log_odds):
    rows, record = np.arange(2, dtype=np.int32), np.zeros(2, np.int32)
    scores = Scores(rows, record, np.array([[log_odds], [4]], np.float32), np.full(2, Finding.OWN_WEBSITE, np.int64))
    assert contest(scores, load_model(None).at("company")).is_match.tolist() == [True, False]
