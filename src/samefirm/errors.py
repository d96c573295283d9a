"""The one error that users are meant to see."""


class SamefirmError(Exception):
    """A mistake that the user can mend. The message says what is wrong, where, and what to do."""
