"""The labelled lists that the shipped model learns from, blocked as `link` and `dedupe` block them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, count
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from real_sets import UNKNOWN, RealSet

from samefirm.arrays.kernels import Ints
from samefirm.arrays.pairs import Pairs
from samefirm.columns import normalize
from samefirm.columns.lexicon import Sides
from samefirm.config import GRAINS, Config, Grain
from samefirm.match.blocking import Effort, reference_cutoffs
from samefirm.match.features import AddedWords, Context, Features, claims, count_changes, matcher_features
from samefirm.match.features.names import LEGAL_FORM_CHANGED
from samefirm.match.features.rows import MANY_REFERENCES
from samefirm.match.index import Index
from samefirm.match.matcher import each_once
from samefirm.match.scores import Candidates
from samefirm.synthetic import labelled_list, labelled_lists, random_style

CONFIG = Config()
SYNTHETIC = "synthetic"
# (how many lists, references or rows in each)
LINKING_SIZES = ((100, 6), (80, 40), (130, 250), (40, 1200), (3, 8000), (1, 40_000))
DUPLICATED_SIZES = ((50, 10), (100, 300), (25, 2000))
ROWS_PER_COMPANY = (1.2, 1.5, 2, 2, 3, 6, 15)
WITHOUT_FAMILIES = {"us_governments", "us_credit_unions", "it_public_bodies"}  # They own no others.
GROUP_LABELS = Path(__file__).with_name("group_labels.txt")
QUICKLY = 4  # One list in this many is blocked as a large one is.

Labels = NDArray[np.int8]


@dataclass(eq=False)
class Lesson:
    family: str
    sides: Sides
    blocked: Candidates
    context: Context
    labels: dict[Grain, Labels] = field(default_factory=dict)  # of the blocked pairs
    has_rivals: bool = True
    register_rows: int = 0  # of a clean register, all of whose pairs are false
    is_model_labelled: bool = False

    def features(self, pruned: Pairs, rows: Ints) -> Iterator[Features]:
        """Of some of the pairs, given the pruner's scores of them all."""
        if not self.has_rivals:
            return matcher_features(self.sides, *Candidates.alone(pruned.take(rows)), self.context)
        candidates = Candidates.among_rivals(pruned)
        made = claims.claims_of(self.sides, pruned, candidates.rivals.rival)
        claimed = claims.Claimed.of(claims.tally([made], len(self.context.points[0])))
        return matcher_features(self.sides, *candidates.take(rows), self.context._replace(claimed=claimed))


def linking(family: str, left: pa.Table, right: pa.Table, effort: Effort | None = None) -> tuple[Lesson, Ints, Ints]:
    """Return a lesson without labels, and the rows of its pairs."""
    index, records = Index(normalize(left), CONFIG, len(right)), normalize(right)
    index.effort = effort or index.effort
    query, pairs = index.beside(records), index.search(records)
    cutoffs = reference_cutoffs([lambda: pairs], len(left), CONFIG.blocking.per_reference)
    blocked = Candidates.among_rivals(pairs).capped(cutoffs)
    context = query.context._replace(added=AddedWords.learn([count_changes(query.sides, blocked.best())]))
    return Lesson(family, query.sides, blocked, context), *blocked.pairs[:2]


def deduping(family: str, table: pa.Table, effort: Effort | None = None) -> tuple[Lesson, Ints, Ints]:
    index = Index(normalize(table), CONFIG)
    index.effort = effort or index.effort
    blocked = each_once(index.search_from(np.arange(len(table), dtype=np.int32)))
    lesson = Lesson(family, index.itself.sides, Candidates.alone(blocked), index.itself.context, has_rivals=False)
    return lesson, blocked.left, blocked.right


def synthetic_lessons() -> Iterator[Lesson]:
    def labelled(lesson: Lesson, ours: NDArray[np.int64], theirs: NDArray[np.int64]) -> Lesson:
        lesson.labels = dict(zip(GRAINS, (ours == theirs).T.astype(np.int8), strict=True))
        return lesson

    def each(sizes: tuple[tuple[int, int], ...], first_seed: int) -> Iterator[tuple[int, int, Effort | None]]:
        for seed, size in zip(count(first_seed), (size for lists, size in sizes for _ in range(lists))):
            yield seed, size, None if seed % QUICKLY else Effort.QUICK

    for seed, size, effort in each(LINKING_SIZES, 1000):
        # The largest list is in the demo's style, whose many towns have room for it.
        left, right = labelled_lists(size, seed, random_style(seed) if size < LINKING_SIZES[-1][1] else None)
        lesson, references, records = linking(SYNTHETIC, left.table, right.table, effort)
        yield labelled(lesson, left.labels[references], right.labels[records])
    for seed, size, effort in each(DUPLICATED_SIZES, 5000):
        table, labels = labelled_list(size, seed, random_style(seed), ROWS_PER_COMPANY[seed % len(ROWS_PER_COMPANY)])
        lesson, ours, theirs = deduping(SYNTHETIC, table, effort)
        yield labelled(lesson, labels[ours], labels[theirs])


def real_lessons(real: RealSet) -> Iterator[Lesson]:
    """The set for both jobs, and also with its names alone, so that the model cannot know a set by its columns."""
    yield from _model_labelled(real)
    if real.is_register:
        yield from _register_lessons(real)
    if real.is_register and real.grain != "group":
        return
    for lesson, same in _views(real, lambda table: table):
        lesson.labels = _at_each_grain(real.grain, real.is_register, lesson, same)
        yield lesson
    if real.grain != "site" and "address" in real.tables[-1].column_names:
        for lesson, same in _views(real, lambda table: table.select(["id", "name"])):
            lesson.labels = _at_each_grain(real.grain, real.is_register, lesson, same)
            yield lesson


def _model_labelled(real: RealSet) -> Iterator[Lesson]:
    """No publisher says which of the names that start alike are one family, so a language model did."""
    lines = [line.split() for line in GROUP_LABELS.read_text().splitlines() if line.startswith(f"{real.name}:")]
    table, said = real.tables[0], dict[frozenset[str], bool]()
    for block in (block for line in lines for block in line[1:]):
        rows = [(row, family) for family in block.split("|") for row in family.split("=")]
        said |= {frozenset((a, b)): ours == theirs for (a, ours), (b, theirs) in combinations(rows, 2)}
    ids = table["id"].to_numpy()
    for view in (table, table.select(["id", "name"])) if said else ():
        lesson, ours, theirs = deduping(real.family, view)
        labels = np.array([said.get(frozenset(pair), UNKNOWN) for pair in zip(ids[ours], ids[theirs], strict=True)])
        lesson.blocked, lesson.is_model_labelled = lesson.blocked.take(labels != UNKNOWN), True
        lesson.labels = {"group": labels[labels != UNKNOWN].astype(np.int8)}
        yield lesson


def _register_lessons(real: RealSet) -> Iterator[Lesson]:
    """Compare a clean register with itself, as it is and by its names alone, and link one half of it to the other."""
    table = real.tables[0]
    halves = (table.take(np.arange(first, len(table), 2)) for first in (0, 1))
    views = [deduping(real.family, table), linking(real.family, *halves)]
    for lesson, _, _ in [*views, deduping(real.family, table.select(["id", "name"]))]:
        lesson.register_rows, different = len(table), np.zeros(len(lesson.blocked.pairs.left), np.int8)
        if lesson is not views[0][0] and not lesson.has_rivals:
            different = _relabelled(lesson, different, 0, _unless_namesakes)
        lesson.labels = {"site": different, "company": different}
        if real.grain != "group":
            has_families = real.family not in WITHOUT_FAMILIES
            lesson.labels["group"] = _relabelled(lesson, different, 0, _strangers) if has_families else different
        yield lesson


def _views(real: RealSet, shown: Callable[[pa.Table], pa.Table]) -> Iterator[tuple[Lesson, Labels]]:
    tables = [shown(table) for table in real.tables]
    if real.is_one_list:
        lesson, ours, theirs = deduping(real.family, tables[0])
        yield lesson, real.label(ours, theirs)
        # A row of most clusters is the reference, so the other clusters' rows have no match.
        _, firsts = np.unique(real.clusters, return_index=True)
        references = firsts[np.arange(len(firsts)) % 4 > 0]
        records = np.setdiff1d(np.arange(len(real.clusters)), references)
        lesson, ours, theirs = linking(real.family, tables[0].take(references), tables[0].take(records))
        yield lesson, real.label(references[ours], records[theirs])
        return
    lesson, ours, theirs = linking(real.family, *tables)
    yield lesson, real.label(ours, theirs)
    both = pa.concat_tables(tables, promote_options="default")
    lesson, ours, theirs = deduping(real.family, pa.table([column.fill_null("") for column in both], both.column_names))
    ours, theirs = np.minimum(ours, theirs), np.maximum(ours, theirs) - len(tables[0])
    labels = np.where((ours < len(tables[0])) & (theirs >= 0), real.label(ours, theirs), UNKNOWN)
    if not real.is_sample:  # Only of two records without a reference is nothing known.
        owner = np.append(np.arange(len(tables[0])), np.full(len(tables[1]), UNKNOWN))
        owner[real.true_pairs[1] + len(tables[0])] = real.true_pairs[0]
        left, right = owner[ours], owner[theirs + len(tables[0])]
        labels = np.where(np.maximum(left, right) == UNKNOWN, UNKNOWN, left == right)
    yield lesson, labels.astype(np.int8)


def _at_each_grain(grain: Grain, is_register: bool, lesson: Lesson, same: Labels) -> dict[Grain, Labels]:
    """Two rows of one company are one site as far as anyone can tell, unless their addresses say more."""
    if grain == "group":
        labels = {grain: _relabelled(lesson, _relabelled(lesson, same, 1, _if_one_brand), 0, _unless_one_family)}
        if not is_register:
            labels["company"] = _relabelled(lesson, labels[grain], 1, _if_one_name)
        return labels
    own = _relabelled(lesson, same, 1, _unless_renamed)
    if grain == "site":
        return {grain: own}
    wider = _relabelled(lesson, own, 0, _strangers)
    return {"site": _relabelled(lesson, same, 1, _one_site), grain: own, "group": wider}


def _relabelled(lesson: Lesson, labels: Labels, given: int, label: Callable[[Features], Labels]) -> Labels:
    labels, rows = labels.copy(), np.flatnonzero(labels == given)
    labels[rows] = np.concatenate([label(chunk) for chunk in lesson.features(lesson.blocked.pairs, rows)])
    return labels


def _unless_namesakes(pairs: Features) -> Labels:
    """With names alone, nothing could tell two of one name apart."""
    return np.where((pairs["extra_words_most"] + pairs["misspelt_words"] + pairs["other_entity"]) == 0, UNKNOWN, 0)


def _if_one_name(pairs: Features) -> Labels:
    """Two members of a family are one company if their names differ at most in spelling and in naming a site."""
    return np.where((pairs["extra_telling_most"] == 0) & (pairs["legal_form"] != LEGAL_FORM_CHANGED), 1, UNKNOWN)


def _if_one_brand(pairs: Features) -> Labels:
    """Members of a family that share only a door look just like the other clients of its accountant."""
    one_name = (pairs["name_words"] > 0) & (pairs["name_missing_words"] + pairs["name_added_words"] == 0)
    return np.where((one_name | (pairs["equal_first_word"] > 0)) & (pairs["people"] == 0), 1, UNKNOWN)


def _unless_one_family(pairs: Features) -> Labels:
    """Sources split some families, so a coined first word is no safe negative if more speaks for one."""
    more = (pairs["house_number"] > 0) | (pairs["extra_words_least"] == 0) | (pairs["names_with_first_word"] > 4)
    one_brand = (pairs["first_word_is_brand"] == 1) & (pairs["equal_first_word"] > 0) & more
    return np.where(one_brand, UNKNOWN, 0)


def _strangers(pairs: Features) -> Labels:
    """Two companies may be of one family if they start with a rare word or with two, or one extends the other.

    A place in front of a club's name is no such start, nor are two words that are only roughly alike. Clubs of one
    name in two towns do not own each other.
    """
    at_one_door, brand = pairs["house_number"] > 0, pairs["first_word_is_brand"]
    is_common = (brand < 0.5) | ((brand < 1) & (pairs["names_with_first_word"] < MANY_REFERENCES / 3))
    no_brand = pairs["same_first_words"] <= (is_common & ~at_one_door)
    no_brand &= (pairs["same_first_words"] > 0) | (pairs["shared_brand"] < 1)
    extends = (pairs["extra_words_least"] == 0) & (pairs["shared_word_references"] < MANY_REFERENCES)
    is_civic = (pairs["civic_names"] > 0) & (pairs["extra_telling_least"] > 0) & ~at_one_door
    no_brand |= is_civic & (pairs["starts_with_place"] > 0) & (pairs["first_words_beyond_place"] == 0)
    only_alike = (pairs["same_first_words"] > 0) & (pairs["equal_first_word"] == 0) & (pairs["spelling_likeness"] < 0.8)
    two_chapters = (pairs["civic_names"] == 2) & (np.minimum(pairs["place_agreement"], pairs["postcode"]) < 0)
    strangers = (no_brand & ~extends) | ((only_alike | two_chapters) & ~at_one_door)
    return np.where(strangers & (pairs["acronym_fit"] == 0), 0, UNKNOWN)


def _unless_renamed(pairs: Features) -> Labels:
    """A wholly new name at the old address looks just like a neighbour, and is for a person to judge."""
    renamed = (pairs["shared_rarity"] < 0.3) & (pairs["gram_most_covered"] < 0.4) & (pairs["acronym_fit"] == 0)
    return np.where(renamed & (pairs["address_shared_weight"] > 0) & (pairs["phone"] <= 0), UNKNOWN, 1)


def _one_site(pairs: Features) -> Labels:
    agrees = (pairs["house_number"] > 0) | (pairs["street_reference_covered"] > 0.7) | (pairs["postcode"] == 1)
    elsewhere = (pairs["place_agreement"] < 0) | (pairs["street_conflict"] > 0) & (pairs["house_number"] <= 0)
    same = (pairs["address_words"] == 0) | (agrees & ~elsewhere)
    return np.select([same, elsewhere & ~agrees], [1, 0], UNKNOWN)
