"""Scores for links and clusters. Everything here works on row numbers, in NumPy."""

from samefirm.evaluation.clusters import ClusterCurve, ClusterFigures, cluster_curve, reachable, score_clusters, strays
from samefirm.evaluation.links import LinkFigures, ThresholdCurve, recall_of, score_links, tally, threshold_curve
from samefirm.evaluation.truth import Truth, pair_codes

__all__ = [
    "ClusterCurve",
    "ClusterFigures",
    "LinkFigures",
    "ThresholdCurve",
    "Truth",
    "cluster_curve",
    "pair_codes",
    "reachable",
    "recall_of",
    "score_clusters",
    "score_links",
    "strays",
    "tally",
    "threshold_curve",
]
