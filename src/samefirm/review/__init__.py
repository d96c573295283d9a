"""The review page: a person answers doubtful pairs, one key each."""

from samefirm.review.server import serve

__all__ = ["serve"]
