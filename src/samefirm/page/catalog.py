"""The cells of a result's rows, ready to be searched and added up. Answers change none of this."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from threading import Lock, Thread
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.answers.accounts import is_bank_detail
from samefirm.arrays.kernels import Flags
from samefirm.arrays.keys import combine
from samefirm.arrays.order import numbered
from samefirm.columns.plain_letters import typed_plainly
from samefirm.config import ROLES
from samefirm.errors import SamefirmError
from samefirm.results.amounts import Amounts, amounts_of
from samefirm.results.deferred import with_values
from samefirm.results.lists import GivenList
from samefirm.results.shared_accounts import SharedAccounts
from samefirm.tables.amounts import plain_numbers
from samefirm.tables.text import filled, hash_text, one_chunk, take_from_table

_NAMING = ("name", "website", "email", "id")
_SEARCHED = ("name", "name2", "alias", "website", "email", "address", "city", "postcode", "registration")
_MOST_WORDS = 8
_CELLS_TRIED, _COLUMNS_AHEAD = 200, 2
_MOST_AHEAD = 1_000_000  # rows. A longer list is read only if someone leaves the queue.
Made = TypeVar("Made")


class Ahead(Generic[Made]):
    """Makes something once. For a list of moderate size it starts at once, in the background."""

    def __init__(self, make: Callable[[], Made], rows: int) -> None:
        self._make, self._made, self._lock = make, list[Made](), Lock()
        self._thread = Thread(target=self._try if rows <= _MOST_AHEAD else None, daemon=True)
        self._thread.start()

    def get(self) -> Made:
        with self._lock:
            self._made = self._made or [self._make()]
        return self._made[0]

    def _try(self) -> None:
        with suppress(Exception):  # Whoever needs it tries again, and gets the error.
            self.get()

    def wait(self) -> None:
        self._thread.join()


class MoneyColumn(NamedTuple):
    """A column of money in one currency, with each row's amount as a float, which is exact enough for ranking."""

    amounts: Amounts
    floats: NDArray[np.float64]


class Catalog:
    """`rows` are the `full_rows` of the `lists`. A row is also found by its `former` names."""

    def __init__(self, lists: Sequence[GivenList], rows: pa.Table, former: Mapping[int, str] = {}) -> None:
        self._lists, self.rows, self._money = lists, rows, dict[str, list[MoneyColumn]]()
        self.names = self._column("id")
        for role in reversed(_NAMING[:-1]):
            self.names = pc.if_else(filled(own := self._column(role)), own, self.names)
        row = pc.binary_join_element_wise(self._column("source"), self._column("id"), ":")
        cells = [self._column(role) for role in _SEARCHED if role in rows.column_names]
        earlier = with_values(pa.repeat("", len(rows)), former)
        self._text = typed_plainly(pc.binary_join_element_wise(*cells, row, earlier, " "))

    def prepare(self, money: str) -> None:
        """Do now what the first view would wait for."""
        _ = self.accounts
        for column in [money] * bool(money) + self.money_columns[:_COLUMNS_AHEAD]:
            with suppress(SamefirmError):  # Whoever chooses the column is told what is wrong with it.
                self.money(column)

    def lines(self, rows: Sequence[int] | NDArray[np.integer]) -> list[dict[str, str]]:
        return take_from_table(self.rows, np.asarray(rows, np.int64)).to_pylist()

    def matching(self, text: str) -> Flags:
        """Mark the rows that hold every word of the text, also inside a longer word."""
        found = np.ones(len(self._text), bool)
        for word in words_of(text):
            found &= np.asarray(pc.match_substring(self._text, word))
        return found

    def starting(self, text: str) -> Flags:
        """Mark the rows whose name starts with the text."""
        return np.asarray(pc.starts_with(self._text, " ".join(words_of(text))))

    def money(self, column: str) -> list[MoneyColumn]:
        """Read a column of money, the commonest currency first."""
        if column not in self._money:
            has_it = any(own.header(column) for own in self._lists)  # A store's only list with it may be undone.
            found = amounts_of(self._lists, column, "the column of money", [], in_every_list=False) if has_it else []
            self._money[column] = [MoneyColumn(amounts, amounts.floats()) for amounts in found]
        return self._money[column]

    @cached_property
    def money_columns(self) -> list[str]:
        """List the columns without a role whose first cells read as amounts."""
        columns = []
        for own in self._lists:
            with_role = {header for role, headers in own.roles.items() if role in ROLES for header in headers}
            for header in own.table.column_names:
                if header not in with_role and not is_bank_detail(header):
                    read = plain_numbers(own.table[header][:_CELLS_TRIED]).text
                    if 10 * read.null_count < pc.sum(pc.not_equal(read, ""), min_count=0).as_py():
                        columns.append(header)
        return list(dict.fromkeys(columns))

    @cached_property
    def accounts(self) -> SharedAccounts:
        return SharedAccounts.of(self._column("bank"))

    @cached_property
    def first_with_id(self) -> NDArray[np.int32]:
        """Give each row the first that has its source and id, as the lines of a ledger do."""
        first, number = numbered(combine(hash_text(self.rows["source"]), hash_text(self.rows["id"])))
        return first[number]

    def _column(self, role: str) -> pa.Array:
        has_it = role in self.rows.column_names
        return one_chunk(self.rows[role]).cast(pa.string()) if has_it else pa.repeat("", len(self.rows))


def words_of(text: str) -> list[str]:
    """Cut what was typed into words. Of a pasted web address, only the host counts."""
    words = typed_plainly(pa.array([text]))[0].as_py().split()[:_MOST_WORDS]
    return [word.partition("://")[2].partition("/")[0].removeprefix("www.") or word for word in words]
