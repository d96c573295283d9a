"""Cuts a name cell into its parts, such as a name, an alias and an agent, and tells what each word of a part is."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ints, Ragged, extend_hash, inner, kernel, offsets_of, row
from samefirm.columns.name_tokens import clean
from samefirm.columns.phrases import Lookup, are_among, find, glue, hashes_of, joined
from samefirm.columns.wordlists import read_groups, read_list
from samefirm.columns.words import Words, as_bytes, hash_words, tokenize

Codes = NDArray[np.int8]
_AT_HOME = ("legal_forms_at_home", "legal_forms_last_at_home")


class NameWord(IntEnum):
    """These are the kinds of word in a name, by the list that a word is on."""

    WORD = 0
    RESPELLED = 1
    COMMON = 2
    SITE = 3
    NOISE = 4
    TITLE = 5  # noise that may be the first word of a name
    STATUS_IF_APART = 6
    # The kinds from here on end the words before them.
    STATUS = 7
    LEGAL_STATE = 8  # a status that the name may go on after, as a fund's does after its umbrella's
    BREAK = 9  # a comma, a bracket, or a dash beside a space
    LEGAL = 10
    LEGAL_AT_HOME = 11
    LEGAL_AT_EDGE = 12
    NEXT_LINE = 13
    ALIAS_AFTER_NAME = 14
    ALIAS = 15
    AGENT_AFTER_FORM = 16
    AGENT_AFTER_NAME = 17
    AGENT_OF_ESTATE = 18
    AGENT = 19
    PRINCIPAL_IF_FULL = 20  # only before a name of two words, or after a legal form
    PRINCIPAL = 21  # whom the name before it acts for


class Use(IntEnum):
    """These are the uses that a word can have where it stands."""

    NONE = 0
    STATUS = 1
    LEGAL = 2
    NAME = 3
    NOTE = 4  # a word of the name that follows its legal form and a break, as in `Okapi GmbH, Bremen`
    BEFORE_FORM = 5  # a word of the name that a legal form follows


class Parts(NamedTuple):
    words: Words  # a row for each part
    uses: Codes  # of each word
    legal_forms: pa.Array  # the vocabulary, as legal forms are spelled
    record: Ints  # of each part
    is_agent: Flags
    is_trust: Flags


class _Context(NamedTuple):
    text: Ragged
    local_forms: Hashes  # of a country and a legal form that counts there at either end of a name
    last_local_forms: Hashes  # and one that counts only at the end
    kept_openings: Hashes


def split_parts(names: pa.Array, spellings: Mapping[str, str], countries: pa.Array) -> Parts:
    lookup = _lookup()
    words = glue(tokenize(names, spellings, clean), lookup.phrases)
    ids, written = words.rows.values, words.vocabulary
    text = as_bytes(written)
    slots = lookup.find(text)
    kinds, uses, opens = lookup.kinds(slots).take(ids), np.zeros(len(ids), np.int8), np.zeros(len(ids), np.bool_)
    if len(managers := np.flatnonzero(kinds == NameWord.AGENT_OF_ESTATE.value)):
        kinds[managers] = np.where(_follow_an_estate(words, managers), NameWord.AGENT, NameWord.WORD)
    context = _Context(text, _local_forms(_AT_HOME[0]), _local_forms(_AT_HOME[1]), _kept_openings())
    _read_rows(words.rows, kinds, hash_words(as_bytes(countries)), context, uses, opens)
    starts = np.flatnonzero(opens).astype(np.int32)
    rows = Ragged(np.append(starts, np.int32(len(ids))), ids)
    return Parts(
        Words(rows, lookup.canonical(written, slots, (NameWord.RESPELLED,))),
        uses,
        lookup.canonical(written, slots, (NameWord.LEGAL,)),
        np.arange(len(names), dtype=np.int32).repeat(np.diff(offsets_of(opens).take(words.rows.offsets))),
        kinds[starts] == NameWord.AGENT,
        (uses[starts] == Use.NONE) & are_among(written, _markers("trust")).take(ids[starts]),
    )


def plain_parts(names: pa.Array) -> Parts:
    return split_parts(names, {}, pa.repeat("", len(names)))


def core_names(written: Sequence[str]) -> list[str]:
    """Return the distinct names of a list, as a record's would be, with the longest first."""
    parts = plain_parts(pa.array(written, pa.string()))
    names = joined(parts.words.where(parts.uses >= Use.NAME), " ").to_pylist()
    return sorted(set(names) - {""}, key=lambda name: (-len(name), name))


@cache
def _lookup() -> Lookup:
    def words(*lists: list[str]) -> dict[str, str]:
        return {word: word for some in lists for word in some}

    noise, status, markers = map(read_groups, ("name_noise", "status_words", "name_markers"))
    lists = {
        NameWord.RESPELLED: read_list("name_words"),
        NameWord.COMMON: words([word for name in ("common_name_words", "trades") for word in read_list(name)]),
        NameWord.SITE: words([phrase.split()[0] for some in read_groups("site_markers").values() for phrase in some]),
        NameWord.NOISE: words(noise["anywhere"]),
        NameWord.TITLE: words(noise["title"]),
        NameWord.STATUS_IF_APART: words(status["apart"]),
        NameWord.STATUS: words(status["anywhere"]),
        NameWord.LEGAL_STATE: words(status["legal"]),
        NameWord.BREAK: words([","]),
        NameWord.LEGAL: read_list("legal_forms"),
        NameWord.LEGAL_AT_HOME: words(*(forms for name in _AT_HOME for forms in read_groups(name).values())),
        NameWord.LEGAL_AT_EDGE: read_list("legal_forms_at_edge"),
        NameWord.NEXT_LINE: words(["nextline"]),
        NameWord.ALIAS_AFTER_NAME: words(markers["later"]),
        NameWord.ALIAS: words(markers["alias"]),
        NameWord.AGENT_AFTER_FORM: words(markers["afterform"]),
        NameWord.AGENT_AFTER_NAME: words(markers["aftername"]),
        NameWord.AGENT_OF_ESTATE: words(markers["manager"]),
        NameWord.AGENT: words(markers["agent"]),
        NameWord.PRINCIPAL_IF_FULL: words(markers["beforename"]),
        NameWord.PRINCIPAL: words(markers["principal"]),
    }
    return Lookup(lists, clean, dotted=(NameWord.LEGAL,))


@cache
def _local_forms(name: str) -> Hashes:
    groups = read_groups(name).items()
    return hashes_of(country.replace("unknown", "") + form for country, forms in groups for form in forms)


@cache
def _markers(kind: str) -> Hashes:
    return hashes_of(joined(tokenize(pa.array(read_groups("name_markers")[kind]), {}, clean), "").to_pylist())


def _follow_an_estate(words: Words, places: NDArray[np.intp]) -> Flags:
    """Say which of these words come after a name such as `SDC Les Tilleuls`."""
    first = words.rows.offsets[words.rows_of(places)]
    return (places > first + 1) & are_among(words.vocabulary.take(words.rows.values[first]), _markers("estate"))


@cache
def _kept_openings() -> Hashes:
    return hashes_of(phrase.replace(" ", "") for phrase in read_groups("name_noise")["kept"])


@kernel
def _read_rows(rows: Ragged, kinds: Codes, countries: Hashes, context: _Context, uses: Codes, opens: Flags) -> None:
    """Mark the first word of each part, which may be its marker, and each word's use."""
    for record in range(len(countries)):
        first, last = rows.offsets[record], rows.offsets[record + 1]
        start, is_unnamed = first, True
        for end in range(first, last + 1):
            if end < last and not _is_marker(kinds[first:last], end - first):
                continue
            if end > start:
                opens[start] = True
                words = rows.values[start:end]
                is_named = _read_part(words, kinds[start:end], countries[record], context, uses[start:end])
                is_unnamed &= not is_named
                # A second line with a legal form of its own is another firm, and no trading name.
                if is_named and kinds[start] == NameWord.NEXT_LINE.value and uses[end - 1] == Use.LEGAL.value:
                    kinds[start] = NameWord.AGENT.value
                if end < last and kinds[end] >= NameWord.PRINCIPAL_IF_FULL.value:
                    kinds[start] = NameWord.AGENT.value
            start = end
        for at in range(first, last if is_unnamed else first):  # `The Limited` has no other name than this.
            uses[at] = (
                Use.NONE.value if kinds[at] in (NameWord.BREAK.value, NameWord.NEXT_LINE.value) else Use.NAME.value
            )


@inner
def _is_marker(kinds: Codes, at: int) -> bool:
    """Say whether a new part starts here. If not, a marker becomes a word, or a break if it is the end of a line."""
    if kinds[at] < NameWord.NEXT_LINE.value:
        return False
    if kinds[at] == NameWord.NEXT_LINE.value:
        # A legal form ends a name, so the second line is then another name, unless it is a site or more of the form.
        follows_form = 0 < at < len(kinds) - 1 and _is_legal(kinds[at - 1])
        if follows_form and kinds[at + 1] != NameWord.SITE.value and not _is_legal(kinds[at + 1]):
            return True
        kinds[at] = NameWord.BREAK.value
    elif at + 1 < len(kinds) and _may_mark(kinds, at):
        if NameWord.AGENT_AFTER_FORM.value <= kinds[at] < NameWord.AGENT.value:
            kinds[at] = NameWord.AGENT.value
        return True
    else:
        kinds[at] = NameWord.WORD.value
    return False


@inner
def _may_mark(kinds: Codes, at: int) -> bool:
    """Say whether a marker is one here. It is not in `Bar Chez Marcel`, nor in `Okapi FBO Services`."""
    before = at - 1 - (at > 0 and kinds[at - 1] == NameWord.BREAK.value)
    follows_form = before > 0 and _is_legal(kinds[before])
    if kinds[at] == NameWord.AGENT_AFTER_FORM.value:
        return follows_form
    if kinds[at] == NameWord.PRINCIPAL_IF_FULL.value:
        is_full = at + 2 < len(kinds) and max(kinds[at + 1], kinds[at + 2]) < NameWord.STATUS.value
        return follows_form or (at > 0 and is_full)
    return at > 0 or kinds[at] not in (NameWord.ALIAS_AFTER_NAME.value, NameWord.AGENT_AFTER_NAME.value)


@inner
def _read_part(words: Ints, kinds: Codes, country: np.uint64, context: _Context, uses: Codes) -> bool:
    """Mark the use of each word of a part, and say whether the part holds a name or a status."""
    named, has_status, use = 0, False, Use.NAME.value
    for at in range(len(kinds)):
        kind = kinds[at]
        if kind == NameWord.BREAK.value:
            if named and use == Use.NAME.value and uses[at - 1] == Use.LEGAL.value:
                use = Use.NOTE.value
        elif kind == NameWord.STATUS.value or (
            kind == NameWord.STATUS_IF_APART.value and _is_apart(kinds, at, named > 0)
        ):
            # After the name, the rest is an instruction: `Okapi - DO NOT USE, see 10442`.
            uses[at], has_status, use = Use.STATUS.value, True, Use.NONE.value if named else use
        elif kind == NameWord.LEGAL_STATE.value:
            uses[at], has_status, use = Use.STATUS.value, True, Use.NOTE.value if named and use else use
        elif _is_legal(kind) and _is_form(words, kinds, at, named > 0, country, context):
            uses[at] = Use.LEGAL.value
            for earlier in range(at):  # `Okapi Co (Thailand) Ltd` has no note.
                uses[earlier] = Use.BEFORE_FORM.value if uses[earlier] >= Use.NAME.value else uses[earlier]
            use = min(use, Use.NAME.value)
        elif kind == NameWord.TITLE.value:
            if _keeps_title(words[at:], kinds[at:], named > 0, context):
                uses[at], named = use, named + 1
        elif kind != NameWord.NOISE.value and kind < NameWord.NEXT_LINE.value:
            uses[at], named = use, named + 1
    return named > 0 or has_status


@inner
def _is_legal(kind: int) -> bool:
    return NameWord.LEGAL.value <= kind <= NameWord.LEGAL_AT_EDGE.value


@inner
def _is_apart(kinds: Codes, at: int, named: bool) -> bool:
    """Say whether punctuation sets the word off, as in `Okapi (old)`, and not in `Old Mill` or `Closed, Inc.`."""
    if at and kinds[at - 1] < NameWord.STATUS.value:
        return False
    if at + 1 == len(kinds):
        return True
    is_name = not named and at + 2 < len(kinds) and _is_legal(kinds[at + 2])
    return NameWord.STATUS.value <= kinds[at + 1] <= NameWord.BREAK.value and not is_name


@inner
def _is_form(words: Ints, kinds: Codes, at: int, named: bool, country: np.uint64, context: _Context) -> bool:
    """Say whether a word that can be a legal form is one here."""
    letters = row(context.text, words[at])
    if kinds[at] == NameWord.LEGAL.value:
        return named or not _is_kept(words[at:], context)
    is_at_home = find(context.local_forms, extend_hash(country, letters)) >= 0
    if not named:
        return is_at_home
    is_at_home |= find(context.last_local_forms, extend_hash(country, letters)) >= 0
    is_at_edge = at + 1 == len(kinds) or kinds[at + 1] >= NameWord.STATUS.value or kinds[at - 1] == NameWord.LEGAL.value
    return is_at_edge and (is_at_home or kinds[at] == NameWord.LEGAL_AT_EDGE.value)


@inner
def _keeps_title(words: Ints, kinds: Codes, named: bool, context: _Context) -> bool:
    """Say whether a title is part of the name.

    Dr Pepper is listed. Without their first word, Mr Tire and LA Fitness would be left with a common one.
    A last word is no title.
    """
    if len(words) < 2:
        return named
    is_alone = not named and (len(words) == 2 or kinds[2] >= NameWord.STATUS.value)
    return (is_alone and kinds[1] == NameWord.COMMON.value) or _is_kept(words, context)


@inner
def _is_kept(words: Ints, context: _Context) -> bool:
    first = extend_hash(np.uint64(0), row(context.text, words[0]))
    return len(words) > 1 and find(context.kept_openings, extend_hash(first, row(context.text, words[1]))) >= 0
