"""The limits of a request, and the types that requests and replies are built from."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.json_schema import WithJsonSchema

from samefirm.answers.accounts import masked
from samefirm.tables.sources import MAX_FIELD_CHARACTERS

MAX_BODY_BYTES = 2_000_000
MAX_HEADER_BYTES = 64_000  # the address included
MAX_RECORDS = 1_000
MAX_COMPANIES = 100
MAX_SEARCH_CHARACTERS = 200


class Message(BaseModel):
    """A reply, which may be read off one of the store's results, or a request that may hold more than we use."""

    model_config = ConfigDict(from_attributes=True)


class StrictMessage(BaseModel):
    """A request in which a misspelt name must not pass as a missing value."""

    model_config = ConfigDict(extra="forbid")


class Refusal(Message):
    error: str


def _as_text(value: Any) -> Any:
    if value is None or value != value:  # pandas writes a blank as NaN.
        return ""
    if type(value) is float and value.is_integer():  # A spreadsheet holds the postcode 45402 as 45402.0.
        value = int(value)
    return str(value) if type(value) in (int, float) else value


def _masked_lists(lists: dict[str, list[str]]) -> dict[str, list[str]]:
    """A company may have hundreds of ids, so they are first searched all at once."""
    if masked("", every := "\n".join(map("\n".join, lists.values()))) == every:
        return lists
    return {name: [masked("", text) for text in texts] for name, texts in lists.items()}


# A value that a client gives.
Cell = Annotated[
    str,
    Field(max_length=MAX_FIELD_CHARACTERS),
    BeforeValidator(_as_text),
    WithJsonSchema({"type": ["string", "number", "null"], "maxLength": MAX_FIELD_CHARACTERS}),
]
SearchText = Annotated[str, Field(max_length=MAX_SEARCH_CHARACTERS)]

# All that a reply takes from the store's rows has one of these types, which show only the end of a bank account.
Shown = Annotated[str, AfterValidator(lambda text: masked("", text))]
ShownLists = Annotated[dict[str, list[str]], AfterValidator(_masked_lists)]
ShownFields = Annotated[
    dict[str, str], AfterValidator(lambda fields: {role: masked(role, text) for role, text in fields.items()})
]
