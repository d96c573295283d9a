"""The names that companies and groups are shown under: what most of their rows call them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ints, Ragged, kernel, offsets_of, row
from samefirm.arrays.keys import combine, varies, where
from samefirm.arrays.letters import common_start
from samefirm.arrays.order import numbered, starts_run
from samefirm.arrays.threads import in_threads
from samefirm.columns import Field, Records, normalize, places
from samefirm.columns.phrases import are_among, hashes_of
from samefirm.columns.wordlists import read_groups
from samefirm.columns.words import as_bytes, as_numpy
from samefirm.results.deferred import cells
from samefirm.results.traits import Traits, name_openings
from samefirm.tables.text import CHUNK_ROWS, hash_text, holds_any, lengths, one_chunk, replace_where, take_rows, trimmed

Counts = NDArray[np.int64]
_CUT_AT = 18  # characters. A shorter name that another one starts with is seldom cut off.
_FULL_LINE = 28  # characters, from which the next word may not have fitted in a field of 35
_OPEN_END = r"(?i)(?:[&+,-]|\b(?:and|of|for|the|und|für|der|et|de|des|du|y|e|di|en|van|voor))$"
_A, _Z = b"az"
_COMPANIES_AT_ONCE = 250_000


def with_whole_names(rows: pa.Table) -> pa.Table:
    """Move each `name2` that plainly continues its `name` to the end of that."""
    if "name2" not in rows.column_names or "name" not in rows.column_names:
        return rows
    goes_on = (lengths(one_chunk(rows["name2"])) > 0) & (lengths(one_chunk(rows["name"])) > 0)
    if not len(some := where(goes_on)):
        return rows
    first, second = (trimmed(take_rows(rows[role], some)) for role in ("name", "name2"))
    alone, both = normalized_names(first), normalize(pa.table({"name": first, "name2": second}))
    gains = {field: both.count(field) > alone.count(field) for field in (Field.NAME, Field.LEGAL, Field.BRANCH)}
    is_open = as_numpy(pc.match_substring_regex(first, _OPEN_END), np.bool_) | (lengths(first) >= _FULL_LINE)
    is_open |= as_numpy(pc.match_substring_regex(second, r"^[&\p{Ll}]"), np.bool_)
    # A clue is an alias or an agent.
    fits = (both.count(Field.CLUE) == alone.count(Field.CLUE)) & ~gains[Field.BRANCH]
    fits &= gains[Field.LEGAL] | (gains[Field.NAME] & is_open)
    goes_on[some] = fits
    whole = pc.binary_join_element_wise(first, second, " ").filter(fits)
    for role, values in (("name", whole), ("name2", pa.repeat("", len(whole)))):
        at = rows.column_names.index(role)
        rows = rows.set_column(at, role, replace_where(one_chunk(rows[role]), goes_on, values))
    return rows


def votes_behind(names: pa.ChunkedArray, traits: Traits, company: Ints, threads: int = 1) -> tuple[Ints, Ints]:
    """Say for each row how many more of its company's rows have the commonest name, and the commonest spelling.

    A name that is cut off, a branch's or on a card statement votes, but gets no votes itself.
    """
    first, spelling = numbered(combine(hash_text(names), company.astype(np.uint64)))
    owner, spelt = company[first], np.bincount(spelling).astype(np.int32)
    votes, name, is_fit = spelt.copy(), np.zeros(len(first), np.uint64), np.zeros(len(first), np.bool_)
    np.maximum.at(name, spelling, traits.name_hash)
    is_fit[spelling[(traits.name_words > 0) & ~traits.names_a_branch]] = True
    contested = where(np.bincount(owner)[owner] > 1)

    def count(lowest: int) -> None:
        if len(some := contested[(owner[contested] >= lowest) & (owner[contested] < lowest + _COMPANIES_AT_ONCE)]):
            texts = take_rows(names, first[some])
            in_full = _uncut(texts, owner[some])
            number = numbered(combine(name[some[in_full]], owner[some].astype(np.uint64))).number
            gets_votes = is_fit[some] & (in_full == np.arange(len(some))) & ~holds_any(texts, b"*")
            votes[some] = np.bincount(number, spelt[some])[number] * gets_votes

    list(in_threads(count, range(0, owner.max(initial=0) + 1, _COMPANIES_AT_ONCE), threads))
    return _behind(votes, owner)[spelling], _behind(spelt, owner)[spelling]


def words_behind(names: pa.ChunkedArray, traits: Traits, company: Ints, leads: Flags, threads: int = 1) -> Ints:
    """Say how far each row's words are from its company's usual ones, where several names lead in the votes.

    A word counts for a name if most of the company's rows have it, and against it if most do not, as with a typo.
    """
    size, behind = np.bincount(company).astype(np.int32), np.zeros(len(company), np.int32)
    rivals = where(leads & (size > 2)[company])  # Of two rows, neither can outvote the other's words.
    is_tied = varies(
        company[rivals], combine(traits.name_hash[rivals], traits.name_words[rivals].astype(np.uint32)), len(size)
    )
    tied = where(is_tied[company])

    def count(lowest: int) -> None:
        if len(some := tied[(company[tied] >= lowest) & (company[tied] < lowest + _COMPANIES_AT_ONCE)]):
            offsets, words = normalized_names(take_rows(names, some)).field(Field.NAME)
            name = np.arange(len(some), dtype=np.int32).repeat(np.diff(offsets))
            once = numbered(combine(words.astype(np.uint64), name.astype(np.uint64))).first
            words, name = words[once], name[once]
            owner = company[some[name]]
            number = numbered(combine(words.astype(np.uint64), owner.astype(np.uint64))).number
            score = np.bincount(name, 2 * np.bincount(number)[number] - size[owner], len(some)).astype(np.int32)
            behind[some] = _behind(score - score.min(), company[some] - lowest)

    list(in_threads(count, range(0, len(size), _COMPANIES_AT_ONCE), threads))
    return behind * leads


def family_heads(
    names: Any, countries: Any, group: Ints, rows: Counts, name_words: NDArray[Any], flaws: Sequence[Any]
) -> Ints:
    """Return the company that each group goes by, in the order of the groups. Each argument has a value for a company.

    `names` and `countries` are any columns, or None, and the worst of the `flaws` comes first.
    """
    heads = np.empty(len(sizes := np.bincount(group)), np.int32)
    heads[group] = np.arange(len(group), dtype=np.int32)
    if len(some := where((sizes > 1)[group])):
        keys = [flaw[some] for flaw in flaws]
        if names is not None:
            given = pa.repeat("", len(some)) if countries is None else cells(countries, some)
            keys += _family_flaws(cells(names, some), given, group[some], rows[some])
        order = some[np.lexsort((-rows[some], name_words[some], *keys[::-1], group[some]))]
        first = order[starts_run(group[order])]
        heads[group[first]] = first
    return heads[sizes > 0]


def _at_home_and_abroad(countries: pa.Array, group: Ints) -> tuple[Flags, Flags]:
    """Say which companies are known to be in the country that has most of their group's, and which outside it."""
    codes = places.countries(countries)
    is_known, number = lengths(codes) > 0, numbered(combine(hash_text(codes), group.astype(np.uint64))).number
    leads = _behind(np.bincount(number, is_known).astype(np.int32)[number], group) == 0
    return is_known & leads, is_known & ~leads


def _family_flaws(names: pa.Array, countries: pa.Array, group: Ints, rows: Counts) -> list[NDArray[Any]]:
    """List what makes each company's name less fit to stand for its group, the worst first.

    A name gets the votes of the rows that start with it, as an arm's does with its parent's. Last words such as Group
    do not count in that. A company that has most of its group's rows gets more votes than any other can.
    """
    records, total = normalized_names(names), np.bincount(group, rows).astype(np.int64)[group]
    listed, vocabulary = read_groups("family_words"), records.vocabulary
    vagueness = np.zeros(len(vocabulary), np.int32)
    for level in filter(str.isdigit, listed):
        vagueness[are_among(vocabulary, hashes_of(listed[level]))] = int(level)
    openings, brand, padding = (
        name_openings(records)[0],
        np.zeros(len(group), np.uint64),
        np.zeros(len(group), np.int32),
    )
    _find_brands(records.field(Field.NAME), openings.values, vagueness, brand, padding)
    counts, groups, count = np.diff(openings.offsets), group.astype(np.uint64), len(openings.values)
    number = numbered(combine(np.append(openings.values, brand), np.append(groups.repeat(counts), groups))).number
    votes = np.bincount(number[:count], rows.repeat(counts), len(number))[number[count:]].astype(np.int64)
    offsets, forms = records.field(Field.LEGAL)
    is_local = np.diff(offsets_of(are_among(vocabulary, hashes_of(listed["local"]))[forms])[offsets]) > 0
    at_home, abroad = _at_home_and_abroad(countries, group)
    # A form that half of the members have is the family's own, wherever they are.
    is_local &= ~at_home & (2 * np.bincount(group, is_local) < np.bincount(group))[group]
    votes = np.where((2 * rows > total) & (counts > 0), total + 1, votes * ~(is_local & abroad))
    return [-votes, abroad, is_local, padding]


@kernel
def _find_brands(words: Ragged, openings: Hashes, vagueness: Ints, brand: Hashes, padding: Ints) -> None:
    """Find the opening of each name that leaves out its vague last words, and add up how vague those are."""
    for name in range(len(brand)):
        for at in range(words.offsets[name], words.offsets[name + 1]):
            if at > words.offsets[name] and vagueness[words.values[at]]:
                padding[name] += vagueness[words.values[at]]
            else:
                brand[name], padding[name] = openings[at], 0


def normalized_names(names: pa.Array) -> Records:
    starts = range(0, len(names) or 1, CHUNK_ROWS)
    return Records.concat([normalize(pa.table({"name": names[at : at + CHUNK_ROWS]})) for at in starts])


def _behind(votes: Ints, owner: Ints) -> Ints:
    most = np.zeros(owner.max(initial=0) + 1, np.int32)
    np.maximum.at(most, owner, votes)
    return most[owner] - votes


def _uncut(names: pa.Array, owner: Ints) -> Ints:
    """Return for each name the one that it is, or the longer one of its company that it is cut from within a word."""
    table = pa.table({"owner": owner, "name": pc.utf8_lower(trimmed(names))})
    order = as_numpy(pc.sort_indices(table, [("owner", "ascending"), ("name", "ascending")]), np.int32)
    longer, in_full = np.arange(len(order), dtype=np.int32), np.empty_like(order)
    _find_longer(as_bytes(one_chunk(table["name"].take(order))), owner[order], longer)
    in_full[order] = order[longer]
    return in_full


@kernel
def _find_longer(names: Ragged, owner: Ints, longer: Ints) -> None:
    for at in range(len(longer) - 2, -1, -1):
        name, full = row(names, at), row(names, longer[at + 1])
        if owner[at] == owner[at + 1] and len(name) >= _CUT_AT and common_start(name, full) == len(name):
            is_cut = len(full) > len(name) + 1 and _A <= full[len(name)] <= _Z
            if is_cut or (longer[at + 1] != at + 1 and len(row(names, at + 1)) == len(name)):
                longer[at] = longer[at + 1]


def outvoted(rows: pa.Table, company: Ints, order: Ints, unfit: Flags) -> dict[int, str]:
    """Find the rows whose names replace those of their companies' first rows in a store, with those names.

    All rows vote, but only for a name from the first row's source, since one source never overwrites another.
    """
    traits = Traits.of_names(rows.select(["name"]))
    behind, source = votes_behind(rows["name"], traits, company)[0], hash_text(rows["source"])
    order = order[lengths(trimmed(rows["name"]))[order] > 0]
    first = np.zeros(company.max(initial=0) + 1, np.int32)
    first[company[order[::-1]]] = order[::-1]
    leader = first[company[order]]
    better = order[(behind[order] < behind[leader]) & (source[order] == source[leader]) & ~unfit[order]]
    better = better[np.argsort(behind[better], kind="stable")]
    better = better[numbered(company[better]).first]
    return dict(zip(better.tolist(), trimmed(take_rows(rows["name"], better)).to_pylist(), strict=True))
