"""What each row says about who and where it is, as arrays of hashes in which 0 stands for nothing."""

from samefirm.resolve.evidence.reading import Evidence, read_evidence, without_crowded

__all__ = ["Evidence", "read_evidence", "without_crowded"]
