"""Builds the shipped model from labelled real sets and from many synthetic lists.

usage: python scripts/build_model.py SETS [--out models/default] [--folds FOLDER --without FAMILY,FAMILY ...]

SETS is a folder that the scripts convert_*.py have written. The model learns from every set in it. Each word after
--without names families of sets, and FOLDER gets a model that has seen none of them, for scripts/benchmark_real.py.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from lessons import SYNTHETIC, Lesson, real_lessons, synthetic_lessons
from real_sets import UNKNOWN, real_sets

from samefirm.arrays.kernels import Floats, Ints
from samefirm.arrays.threads import in_threads
from samefirm.config import GRAINS, Grain
from samefirm.match.features import MATCHER_FEATURES, PRUNER_FEATURES, claims, first_words, pruner_features, traps
from samefirm.match.features.rows import EITHER
from samefirm.match.features.sets import DIRECTIONS
from samefirm.match.model import Forest, Model, save_model
from samefirm.match.model.fit import TrainingPairs, fit_forest
from samefirm.match.model.trees import sigmoid

PRUNING_CUTOFF = 0.003
THRESHOLD, REVIEW_THRESHOLD = 0.6, 0.2
GROUP_THRESHOLD = 0.85  # One wrong link joins two whole families.
PRUNER = {"trees": 60, "learning_rate": 0.25, "min_data_in_leaf": 100}
MATCHER = {
    "trees": 220,
    "learning_rate": 0.14,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "path_smooth": 100,
    "feature_fraction": 0.4,
    "min_data_in_leaf": 60,
    "lambda_l2": 20,
    "monotone_constraints_method": "intermediate",
}
# What a word that is added means is learned from the user's list, and only the user's labels can say how to read that.
_NEVER = "added_word_moves", "added_word_lift", "legal_form_moves", "name_partial_ratio", "spelling_letters_lost"
_NEVER += ("name_in_other_script",)  # One register is all that the real sets have of other scripts.
_OF_DOORS = *claims.FEATURES, "number", "unit", "address_misspelt"
# A large family's name is common in its list, so at that grain the list's word counts would mislead.
_OF_COUNTS = (
    *("name_shared", "name_missing_rarest", "name_added_rarest", "name_reference_covered", "name_record_covered"),
    *("name_equal_share", "shared_rarity", "extra_rarest", "explained", "gram_weighted", "references_with"),
    *("shared_word_references", "first_word_references", "country"),
)
UNUSED = {  # how they start
    "site": (*_NEVER, *first_words.FEATURES),
    "company": (*_NEVER, *_OF_DOORS, *first_words.FEATURES),
    "group": (*_NEVER, *_OF_DOORS, *_OF_COUNTS),
}
OF_SISTERS = "names_with_first_word", "names_with_two_words", "sisters_at_door"  # They speak against a company only.

# A real family counts as this many true pairs at each of its grains, whatever its size, and as no more false ones than
# this. A synthetic list counts for no more than its own limit.
FAMILY_PAIRS, FAMILY_FALSE_PAIRS, MOST_WEIGHT, SYNTHETIC_PAIRS = 12_000, 150_000, 4, 100
# A family of clean registers counts in full up to this many rows, and by the root of its size beyond. It has far more
# look-alikes than a list of vendors has, and those of a register of sites least of all.
REGISTER_ROWS, REGISTER_WEIGHT = 10_000, {"site": 0.2, "company": 0.4, "group": 0.4}
MODEL_LABEL_WEIGHT = 6  # Such pairs are few, and each stands for all the names with its first word.
CROWDING_BLUR = 0.05  # Its exact value would tell the trees which set a pair is from.
# The generator makes more look-alike firms than real lists have, so that there are enough to learn from.
SYNTHETIC_FALSE_WEIGHT = {"site": 0.8, "company": 0.4, "group": 0.3}
# A known kind of wrong match is for a person to judge. So a false synthetic pair of such a kind counts several times,
# and a true real one counts the less, the less the rest of such a pair can tell it from a false one.
TRAPS = {"site": traps.FEATURES, "company": traps.COMPANY_TRAPS, "group": traps.GROUP_TRAPS}
TRAP_WEIGHT = 12
TRAPPED_TRUE_WEIGHTS = {
    **dict.fromkeys(traps.FEATURES, 0.3),
    **dict.fromkeys(["is_sister", "is_other_trade", "is_joint_venture", "is_person_namesake", "is_tenant"], 0.03),
    **dict.fromkeys(["is_national_arm", "is_public_namesake", "is_subsidiary", "is_arm", "is_neighbour"], 0.1),
    **dict.fromkeys(["is_other_branch", "is_other_character"], 1),
}
SWITCHBOARD_WEIGHT = 4  # Sister bodies with one phone are few, and a phone nearly always means a match.
# A true pair of two lists counts this much, since the registers' pairs make the scores of companies too low.
LINK_WEIGHT = {"site": 1, "company": 1.5, "group": 1}
# A name with its trade, at one door, is a true pair that looks much like a department.
TRADE_ADDED_WEIGHT = {"site": 10, "company": 4, "group": 4}
SLIP_WEIGHT, SLIP_LIKENESS = 3, 0.85  # Registers overstate how often a name with one slip is a stranger's.
SISTER_WEIGHT = 2  # Most true pairs of a group are one company, and teach nothing of the others.
# Clubs and public bodies at two doors are hardly ever one family. These are the weights of false and of true pairs.
CIVIC_WEIGHTS, MOSTLY_CIVIC = np.array([3, 0.05]), 3  # tenths of the names with that first word
LEAST_CHANCE = 0.025  # of an easy pair to be used


class Examples(NamedTuple):
    family: str
    grain: Grain
    pairs: TrainingPairs


def _weights(lessons: Sequence[Lesson]) -> Iterator[tuple[Lesson, Grain, float]]:
    counts, registered = Counter[tuple[str, Grain, int]](), Counter[str]()
    for lesson in lessons:
        registered[lesson.family] += lesson.register_rows * lesson.has_rivals
        for grain, labels in () if lesson.register_rows or lesson.is_model_labelled else lesson.labels.items():
            counts.update({(lesson.family, grain, label): int(np.sum(labels == label)) for label in (0, 1)})
    for lesson in lessons:
        for grain, labels in lesson.labels.items():
            if lesson.family == SYNTHETIC:
                yield lesson, grain, min(1, SYNTHETIC_PAIRS / (1 + np.sum(labels == 1)) ** 0.9)
            elif lesson.is_model_labelled:
                yield lesson, grain, MODEL_LABEL_WEIGHT
            elif lesson.register_rows:
                yield lesson, grain, REGISTER_WEIGHT[grain] * min(1, REGISTER_ROWS / registered[lesson.family]) ** 0.5
            else:
                false, true = (counts[lesson.family, grain, label] for label in (0, 1))
                yield lesson, grain, min(FAMILY_PAIRS / true, FAMILY_FALSE_PAIRS / false, MOST_WEIGHT)


def _sample(chance: Floats, weight: float, dice: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw rows, and give them the weights that make up for those that are left out."""
    chance = np.minimum(chance * min(weight, 1), 1)
    rows = np.flatnonzero(dice.random(len(chance)) < chance)
    return rows, (weight / chance[rows]).astype(np.float32)


def blocked_pairs(lesson: Lesson) -> TrainingPairs:
    chunks = pruner_features(lesson.sides, *lesson.blocked)
    return TrainingPairs.of(chunks, np.zeros(len(lesson.blocked.pairs.left), np.bool_), PRUNER_FEATURES)


def fit_pruner(lessons: Sequence[Lesson], blocked: dict[Lesson, TrainingPairs]) -> Forest:
    """Fit one pruner for all grains, which reads the grain as a feature."""
    dice, parts = np.random.default_rng(1), []
    for lesson, grain, weight in _weights(lessons):
        labels = lesson.labels[grain]
        rows, weights = _sample(np.select([labels == 1, labels == 0], [0.3, 0.06]), weight, dice)
        values = np.column_stack([blocked[lesson].values[rows], np.full(len(rows), GRAINS.index(grain), np.float32)])
        parts.append(TrainingPairs([*PRUNER_FEATURES, "grain"], values, labels[rows] == 1, weights))
    return fit_forest(TrainingPairs.concat(parts), threads=1, **PRUNER)


def matcher_examples(
    lessons: Sequence[Lesson], blocked: dict[Lesson, TrainingPairs], pruner: Forest
) -> Iterator[Examples]:
    """Draw the pairs that survive pruning, and the harder ones more often."""
    dice = np.random.default_rng(2)
    for lesson, grain, weight in _weights(lessons):
        labels = lesson.labels[grain]
        score = sigmoid(pruner.given(grain=GRAINS.index(grain)).log_odds(blocked[lesson].columns()))
        chance = (5 * np.abs(labels - score)).clip(LEAST_CHANCE) * (labels != UNKNOWN) * (score >= PRUNING_CUTOFF)
        rows, weights = _sample(chance, weight, dice)
        features = lesson.features(lesson.blocked.pairs._replace(score=score), rows)
        names = [name for name in MATCHER_FEATURES if not name.startswith(UNUSED[grain])]
        pairs = TrainingPairs.of(features, labels[rows] == 1, names)._replace(weight=weights)
        crowding = pairs.columns()["address_crowding"]
        crowding += (crowding < 1) * dice.uniform(-CROWDING_BLUR, CROWDING_BLUR, len(rows))
        yield Examples(lesson.family, grain, pairs)


def _with_costs(examples: Examples) -> TrainingPairs:
    family, grain, pairs = examples
    columns = pairs.columns()
    if family == SYNTHETIC:
        trapped = np.any([columns[trap] > 0 for trap in TRAPS[grain]], axis=0)
        costs = np.select([pairs.same, trapped], [1, TRAP_WEIGHT], SYNTHETIC_FALSE_WEIGHT[grain])
        costs[~pairs.same & (columns["is_sister"] * columns["phone"] > 0)] *= SWITCHBOARD_WEIGHT
        trade_added = (columns["extra_words_least"] == 0) & (columns["extra_trade"] > 0) & traps.at_one_door(columns)
        costs[pairs.same & trade_added & ~trapped] = TRADE_ADDED_WEIGHT[grain]
    else:
        costs = np.prod([TRAPPED_TRUE_WEIGHTS[trap] ** (columns[trap] * pairs.same) for trap in TRAPS[grain]], axis=0)
        # A site outlasts its owners and their names. But two firms of one trade often share a door.
        if grain == "site":
            in_one_trade = columns["is_neighbour"] * columns["shared_words"] > 0
            costs[traps.at_one_door(columns) & (columns["is_department"] == 0) & ~in_one_trade] = 1
    in_one_list = columns["rival_probability"] < 0
    costs[pairs.same & ~in_one_list] *= LINK_WEIGHT[grain]
    if grain == "site":
        one_slip = (columns["misspelt_words"] == 1) & (columns["spelling_likeness"] > SLIP_LIKENESS)
        costs[pairs.same & one_slip & (columns["extra_words_most"] + columns["address_words"] == 0)] *= SLIP_WEIGHT
    if grain == "group":
        costs[pairs.same & (columns["extra_telling_least"] * columns["equal_first_word"] > 0)] *= SISTER_WEIGHT
        is_civic = (columns["civic_names"] == 2) | (columns["first_word_civic"] >= MOSTLY_CIVIC)
        costs *= np.where(is_civic & in_one_list & ~traps.at_one_door(columns), CIVIC_WEIGHTS[1 * pairs.same], 1)
    return pairs._replace(weight=(pairs.weight * costs).astype(np.float32))


def fit_matcher(examples: Sequence[Examples], grain: Grain) -> Forest:
    pairs = TrainingPairs.concat([_with_costs(some) for some in examples if some.grain == grain])
    free = OF_SISTERS if grain == "group" else ()
    directions = [EITHER if name in free else DIRECTIONS[name] for name in pairs.features]
    return fit_forest(pairs, threads=1, monotone_constraints=directions, **MATCHER)


def save(pruner: Forest, matchers: dict[Grain, Forest], folder: Path) -> None:
    model = Model(
        pruner,
        matchers["site"],
        grains=GRAINS,
        wider={grain: matchers[grain] for grain in GRAINS[1:]},
        pruning_cutoff=PRUNING_CUTOFF,
        threshold=THRESHOLD,
        review_threshold=REVIEW_THRESHOLD,
        other_thresholds={"group": GROUP_THRESHOLD},
    )
    folder.mkdir(parents=True, exist_ok=True)
    save_model(model, folder.joinpath)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "models" / "default")
    parser.add_argument("--folds", type=Path)
    parser.add_argument("--without", nargs="+", default=[], type=lambda families: families.split(","))
    given = parser.parse_args()
    every = [*synthetic_lessons(), *(lesson for real in real_sets(given.sets) for lesson in real_lessons(real))]
    blocked = {lesson: blocked_pairs(lesson) for lesson in every}

    def build(left_out: list[str]) -> None:
        lessons = [lesson for lesson in every if lesson.family not in left_out]
        examples = list(matcher_examples(lessons, blocked, pruner := fit_pruner(lessons, blocked)))
        matchers = {grain: fit_matcher(examples, grain) for grain in GRAINS}
        for folder in [given.folds / family for family in left_out] or [given.out]:
            save(pruner, matchers, folder)
            print(folder, flush=True)

    list(in_threads(build, [[], *given.without], 2))


if __name__ == "__main__":
    main()
