"""Scores records that each belong to at most one business of the index, so that their candidates are rivals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Floats, Hashes, Ints
from samefirm.arrays.keys import combine, where
from samefirm.arrays.order import numbered, starts_run
from samefirm.arrays.pairs import Pairs, Rivals, pair_codes
from samefirm.columns import Field
from samefirm.columns.phrases import find_sorted
from samefirm.config import Grain
from samefirm.judge import Edges, Finding, holds
from samefirm.judge.fields import Fields
from samefirm.judge.rules import are_copies
from samefirm.match.features import Features, matcher_features, pruner_features
from samefirm.match.index import Query
from samefirm.match.matcher import Matcher
from samefirm.match.scores import Candidates, Scores

_WHERE = (Field.NUMBER, Field.STREET, Field.PLACE, Field.POSTCODE)
# Rows are compared with each other if the pruner gives a record to them together, and to each a fair part.
_TOGETHER, _FAIR_PART = 0.2, 0.1
_COPY_SCORE = 0.6  # It is no threshold of the user's, so that a new one needs no new scores.


class Shortlist(NamedTuple):
    """The pairs that the matcher is to score, in order of record."""

    candidates: Candidates
    copies: Pairs  # left out, since their row is a copy of the record's likeliest


def shortlist(
    matcher: Matcher, query: Query, pruned: Pairs, grain: Grain, caps: Floats | None = None, owners: Ints | None = None
) -> Shortlist:
    """Keep the pairs that survive pruning or share an identifier.

    `caps` holds the score that keeps each row within its cap. `owners` labels each row with its business, where that
    is known. Otherwise the judge says which rows are copies of one.
    """
    pairs, identified = _with_identifiers(matcher, query, pruned)
    if len(barred := matcher.index.clues.disagree(query.clues, pairs.left, pairs.right)):  # They are not even rivals.
        pairs, identified = Pairs._make(np.delete(column, barred) for column in pairs), np.delete(identified, barred)
    copies = pairs.take(slice(0))
    if owners is not None:
        found = Candidates(pairs, rivals_among(pairs, owners))
    else:
        if (is_copy := _are_copies(matcher, pairs, grain)).any():
            copies, pairs, identified = pairs.take(where(is_copy)), pairs.take(where(~is_copy)), identified[~is_copy]
        found = Candidates.among_rivals(pairs)
        if not matcher.index.is_first_copy.all():
            copies = Pairs.concat([copies, matcher.index.with_copies(Pairs.concat([found.best(), copies]))])
    likely = pairs.score >= matcher.model.at(grain).pruning_cutoff
    return Shortlist(found.take((likely if caps is None else likely & found.within_cap(caps)) | identified), copies)


def rivals_among(pairs: Pairs, owners: Ints) -> Rivals:
    """Find each pair's rivals, of which another business has one, its best, and the pair's own business none."""
    first, number = numbered(pair_codes(pairs.right, owners[pairs.left]))
    best = pairs.take(first)
    np.maximum.at(best.score, number, pairs.score)
    return Rivals(*(column[number] for column in best.rivals()))


def score_rivals(
    matcher: Matcher, query: Query, candidates: Candidates, grain: Grain, features: Sequence[Features] = ()
) -> Scores:
    """Score a shortlist."""
    return evened(matcher, query, candidates, matcher.score(query, candidates, [grain], features))


def evened(matcher: Matcher, query: Query, candidates: Candidates, scores: Scores) -> Scores:
    """Give the rows that a record fits equally one score, whatever other records say of them."""
    records, pruned = query.records, candidates.pairs.score
    # The pruner sees only whole words, so its ties count only where the names have nothing subtler to show.
    plain = holds(scores.reason, Finding.SAME_NAME | Finding.MORE_WORDS)
    level = where(plain & (pruned == candidates.rivals.rival) & (pruned > 0))
    _average(scores, level, pruned[level].view(np.uint32).astype(np.uint64))
    # A short name at one door fits all its longer forms there equally, however common the words that it lacks.
    at_door = where(holds(scores.reason, Finding.MORE_WORDS) & holds(scores.reason, Finding.SAME_ADDRESS))
    if len(at_door := at_door[candidates.rivals.rival[at_door] > 0]):
        words = matcher.index.records.take(scores.left[at_door]).count(Field.NAME)
        longer = words > records.count(Field.NAME)[scores.right[at_door]]
        _average(scores, at_door[longer], words[longer].astype(np.uint64))
    # A record that does not say where it is fits rows of one name equally, whatever their addresses.
    nowhere = sum(map(records.count, _WHERE)) + ~np.isnan(records.coordinates[:, 0]) == 0
    if len(pairs := where(nowhere[scores.right] & (candidates.rivals.rival > 0))):
        fields = Fields(matcher.index.records.take(scores.left[pairs]), matcher.index.references.lexicon)
        _average(scores, pairs, combine(fields.whole(Field.NAME), fields.whole(Field.LEGAL)))
    return scores


def _with_identifiers(matcher: Matcher, query: Query, pairs: Pairs) -> tuple[Pairs, Flags]:
    """Blocking and pruning look for alike rows, but a sound number joins names that are nothing alike."""
    rows, records = matcher.index.sharing_identifiers(query.clues)
    if not len(rows):
        return pairs, np.zeros(len(pairs.left), np.bool_)
    shared = pair_codes(records, rows).view(np.uint64)  # They come sorted.
    found = find_sorted(shared, pair_codes(pairs.right, pairs.left).view(np.uint64))
    identified, new = found >= 0, np.ones(len(rows), np.bool_)
    new[found[identified]] = False
    if not new.any():
        return pairs, identified
    at = pairs.right.searchsorted(records[new], side="right")
    added = Pairs(rows[new], records[new], np.zeros(len(at), np.float32))
    return Pairs._make(map(np.insert, pairs, [at] * 3, added)), np.insert(identified, at, True)


def _are_copies(matcher: Matcher, pairs: Pairs, grain: Grain) -> Flags:
    """Copies of one business are no rivals, so only the likeliest of them stays."""
    rival, others, _ = pairs.rivals()
    close = (pairs.score >= _FAIR_PART * rival) & (rival >= _FAIR_PART * pairs.score)
    is_copy = np.zeros(len(pairs.left), np.bool_)
    if not len(tied := where(close & (rival > 0) & (pairs.score + others >= _TOGETHER))):
        return is_copy
    tied = tied[np.lexsort((matcher.index.precedence(pairs.left[tied]), -pairs.score[tied], pairs.right[tied]))]
    is_best = starts_run(pairs.right[tied])
    best, tied = pairs.left[tied[is_best]][np.cumsum(is_best) - 1][~is_best], tied[~is_best]
    first, number = numbered(pair_codes(best, pairs.left[tied]))
    left, right = best[first], pairs.left[tied[first]]
    same = _may_be_at_one_door(matcher, left, right) if grain == "site" else np.ones(len(left), np.bool_)
    if same.any():
        # Copies have one name, so the list need not be searched for what added words mean.
        itself, rows = matcher.index.itself, Candidates.unscored(left[same], right[same])
        features = matcher_features(itself.sides, matcher.index.turned(rows.pairs), rows.rivals, itself.context)
        scores = matcher.score(itself, rows, [grain], list(features))
        edges = Edges.judged(Pairs(scores.left, scores.right, scores.at(grain)), scores.reason, grain, _COPY_SCORE)
        same[same] = are_copies(edges.rule, edges.reason, grain)
    is_copy[tied] = same[number]
    return is_copy


def _may_be_at_one_door(matcher: Matcher, left: Ints, right: Ints) -> Flags:
    """Most tied rows are namesakes, which a quick look shows."""
    alone = Candidates.alone(Pairs(left, right, np.ones(len(left), np.float32)))
    chunks = pruner_features(matcher.index.itself.sides, *alone, matcher.index.itself.context)
    agree = np.concatenate([(f["overlap_numbers"] > 0) | (f["overlap_contacts"] > 0) for f in chunks])
    return agree | ~np.isnan(matcher.index.records.coordinates[left, 0])


def _average(scores: Scores, pairs: Ints, keys: Hashes) -> None:
    """Among these pairs, give those with one record, reason and key their mean log-odds."""
    if len(pairs) < 2:
        return
    found = combine(scores.reason[pairs].view(np.uint64), scores.right[pairs].astype(np.uint64))
    alike = numbered(combine(found, keys)).number
    scores.log_odds[pairs, 0] = (np.bincount(alike, scores.log_odds[pairs, 0]) / np.bincount(alike))[alike]
