"""Turns the commands' messages into the page's: where they name an option, the page has a control."""

from collections.abc import Sequence

from samefirm.webapp.jobs import JobRefusal, Upload
from samefirm.webapp.uploads import stem_of

# The first option that a message names gives the control that mends it, and the words in place of its last sentence.
_REMEDIES = (
    ("--column id=none", "columns", 'Correct the file and drop it again, or set its id column to "Not used".'),
    ("--column currency", "columns", 'Give the role "Currency" to the right column below, or to none.'),
    ("--column", "columns", "Say which column it is, below."),
    ("--sheet", "sheet", "Choose the sheet."),
    ("--encoding", "encoding", "Choose its encoding, and check that the values below look right."),
    ("--sum", "money", "Choose another column of money, or none."),
    ("--priority", "money", "Choose another column of money, or none."),
    ("--force", "force", "If so, accept it here and run again."),
    ("--master", "use", "Check what this file is for."),
    ("--register", "use", "Check what this file is for."),
)


def refusal_of(message: str, uploads: Sequence[Upload]) -> JobRefusal:
    """Find the control and the upload that a message is about."""
    control = ""
    for option, control_of_option, advice in _REMEDIES:
        if option in message:
            fault = message.partition(option)[0].rpartition(". ")[0]
            message, control = f"{fault}. {advice}" if fault else message, control_of_option
            break
    # The longest name first, since a.csv is also in data.csv.
    by_length = sorted((upload.file for upload in uploads), key=len, reverse=True)
    named = [file for file in by_length if file in message or message.startswith(f"{stem_of(file)}:")]
    files = named or by_length * bool(control)
    return JobRefusal(text=message, control=control, file=files[0] if files and control != "money" else "")
