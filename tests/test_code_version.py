"""What is stored or staged is made again when the code changes, and not when a remark does."""

import re
from io import StringIO
from pathlib import Path
from tokenize import COMMENT, generate_tokens

import pytest

from samefirm import columns
from samefirm.code_version import without_remarks

CODE = '''"""A module."""

def clean(text: str) -> str:
    """Say what "it" does.

    Or # doesn't."""  # noqa
    signs = "#a", '"#b', r"\\"#c"  # a remark's "words"
    return text + """
        #d"""
'''


@pytest.mark.parametrize(
    ("old", "new"), [("A module", "Text"), ("doesn't", "does"), ("remark's", ""), ("\n\nd", "\n# x\nd")]
)
def test_a_changed_remark_is_no_change(old, new):
    assert old in CODE
    assert without_remarks(CODE.replace(old, new), ".py") == without_remarks(CODE, ".py")


@pytest.mark.parametrize("old", ["#a", "#b", "#c", "#d", "signs", "    return"])
def test_a_changed_name_or_string_is_a_change(old):
    assert without_remarks(CODE.replace(old, old[:-1]), ".py") != without_remarks(CODE, ".py")


def test_all_of_the_normalisers_code_counts():
    for path in Path(columns.__file__).parent.rglob("*.py"):
        text = path.read_text("utf-8")
        tokens = [token for token in generate_tokens(StringIO(text).readline) if token.type != COMMENT]
        code = "".join(token.string for token in tokens if not token.string.startswith('"""'))
        assert re.sub(r"[\s{}]", "", without_remarks(text, ".py")) == re.sub(r"[\s{}]", "", code)  # f-strings vary.
