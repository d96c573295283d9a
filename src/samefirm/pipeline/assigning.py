"""Gives each record to at most one reference, and sorts the rest into review and no match."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.evaluation import pair_codes
from samefirm.kernels import Flags, Floats, Ints
from samefirm.model import Model
from samefirm.pipeline.steps import Matched, calibrated, contest

# Reasons that assignment gives, beside the matcher's codes.
JUDGED, TIED, CROWDED_OUT = -1, 1 << 30, 1 << 29


class Judged(NamedTuple):
    """People's decisions, as rows."""

    reference: Ints
    record: Ints
    same: Flags

    def within(self, first: int, count: int) -> "Judged":
        """Those of one shard, with its records numbered from 0."""
        own = (self.record >= first) & (self.record < first + count)
        return Judged(self.reference[own], self.record[own] - np.int32(first), self.same[own])


class Links(NamedTuple):
    """Pairs that are a match or go to review, in order of record."""

    reference: Ints
    record: Ints
    score: Floats
    reason: Ints
    is_match: Flags

    @staticmethod
    def concat(parts: Sequence["Links"]) -> "Links":
        return Links(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: NDArray[Any] | slice) -> "Links":
        return Links._make(column[which] for column in self)


def assign(matched: Matched, records: int, model: Model, judged: Judged) -> Links:
    if len(judged.same):
        refused = np.isin(pair_codes(matched.reference, matched.record), pair_codes(judged.reference, judged.record))
        matched = matched.take(~refused & ~np.isin(matched.record, judged.record[judged.same]))
    log_odds, wins, ties = contest(matched.reference, matched.record, matched.log_odds)
    score = calibrated(log_odds, model)
    is_match, has_match = wins & (score >= model.threshold), np.zeros(records, np.bool_)
    has_match[matched.record[is_match]] = True
    # Equal rivals share the probability, so a tie is shown if any one of them alone would have been.
    ties &= calibrated(matched.log_odds, model) >= model.review_threshold
    in_review = ~has_match[matched.record] & (ties | (score >= model.review_threshold))
    links = Links(matched.reference, matched.record, score, matched.reason | ties * np.int32(TIED), is_match)
    links = links.take(np.flatnonzero(is_match | in_review))
    if not (count := int(judged.same.sum())):
        return links
    sure = np.ones(count, np.float32), np.full(count, JUDGED, np.int32), np.ones(count, np.bool_)
    links = Links.concat([links, Links(judged.reference[judged.same], judged.record[judged.same], *sure)])
    return links.take(np.argsort(links.record, kind="stable"))


def one_per_source(links: Links, sources: NDArray[np.int16]) -> Links:
    """A reference keeps only its best record of each source. The others go to review, and so do equally good ones."""
    matches = np.flatnonzero(links.is_match)
    group = pair_codes(links.reference[matches], sources[links.record[matches]])
    score = links.score[matches] + (links.reason[matches] == JUDGED)
    order = np.lexsort((-score, group))
    group, score, matches = group[order], score[order], matches[order]
    leads = np.diff(group, prepend=-1) != 0
    is_tied = np.append(~leads[1:] & (score[1:] == score[:-1]), False)[: len(leads)]
    is_match = links.is_match.copy()
    is_match[matches] = leads & ~is_tied | (links.reason[matches] == JUDGED)
    return links._replace(is_match=is_match, reason=links.reason | (links.is_match & ~is_match) * np.int32(CROWDED_OUT))
