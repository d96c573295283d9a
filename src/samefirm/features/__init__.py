"""What the pruner and the matcher know about a pair."""

from samefirm.features.added_words import AddedWords, ChangeCounts, count_changes
from samefirm.features.guards import guarded
from samefirm.features.reasons import describe_reasons, reason_codes
from samefirm.features.sets import Context, Features, Twins, matcher_features, pruner_features

__all__ = [
    "AddedWords",
    "ChangeCounts",
    "Context",
    "Features",
    "Twins",
    "count_changes",
    "describe_reasons",
    "guarded",
    "matcher_features",
    "pruner_features",
    "reason_codes",
]
