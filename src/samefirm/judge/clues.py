"""All that the rules know about each row, and what two rows' clues show when they are put side by side."""

import numpy as np
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags, Hashes, Ints
from samefirm.arrays.keys import Keys, combine, where
from samefirm.arrays.order import distinct
from samefirm.arrays.threads import once
from samefirm.columns import Field, Records
from samefirm.columns.clues.agreed_columns import AGREE
from samefirm.columns.lexicon import Lexicon, prior_lexicon
from samefirm.columns.phrases import find_sorted
from samefirm.judge.fields import Fields
from samefirm.judge.findings import Finding, Reasons, as_reasons, holds
from samefirm.judge.identifiers import (
    ALIAS,
    DUNS,
    ByRow,
    Domains,
    IdentifierKind,
    Identifiers,
    Trust,
    read_aliases,
    read_identifiers,
    shared_findings,
)
from samefirm.judge.names import read_brands, read_names, read_numerals, read_stems, share_a_rare_word
from samefirm.judge.places import Places, agree, differ, in_one_area
from samefirm.judge.rules import ONE_DOOR, Rule
from samefirm.judge.trust import Distrust, Uses
from samefirm.judge.vetoes import Veto
from samefirm.tables.text import hash_text

# NumPy takes five times as long to compare a few values with a member of an enum.
NUMBER, DOMAIN, WEAK, OWN = map(int, (IdentifierKind.NUMBER, IdentifierKind.DOMAIN, Trust.WEAK, Trust.OWN))
_TRUST_ALL = Distrust()
_FINDING_OF = {
    Rule.DISAGREE: Finding.DISAGREE,
    Rule.TWO_NUMBERS: Finding.OTHER_REGISTRATION,
    Rule.TWO_NUMERALS: Finding.OTHER_NUMERAL,
    Rule.TWO_WEBSITES: Finding.TWO_WEBSITES,
}


class Clues:
    """Each part is read on first use, and depends on no other row. Only `distrust` brings in the rest of the lists."""

    def __init__(self, records: Records, lexicon: Lexicon | None = None, distrust: Distrust = _TRUST_ALL) -> None:
        self.records, self.distrust = records, distrust
        self.fields = Fields(records, prior_lexicon(records) if lexicon is None else lexicon)

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Ints, records: Records, lexicon: Lexicon) -> "Clues":
        """Return the clues of some rows, which are `records` with their words numbered anew."""
        some = Clues(records, lexicon, self.distrust)
        if "identifiers" in vars(self):  # They take the longest to read.
            some.identifiers = self.identifiers.take(rows)
        return some

    @once
    def names(self) -> Hashes:
        return self.fields.by_row(read_names)

    @once
    def distinctive(self) -> Flags:
        """Say which names have a distinctive word."""
        return read_brands(self.fields).distinctive

    @once
    def places(self) -> Places:
        return Places(self.fields)

    @once
    def domains(self) -> Domains:
        return Domains(*self.fields.texts(Field.DOMAIN))

    @once
    def _claimed(self) -> Identifiers:
        return self.fields.by_row(read_identifiers)

    @once
    def _aliases(self) -> Identifiers:
        return self.fields.by_row(read_aliases)

    def uses(self) -> Uses:
        """List how these rows use values that others may share, for `find_distrust`."""
        found = self._claimed
        found = found.take(where((found.kind == NUMBER) | ((found.kind == DOMAIN) & ~found.owned())))
        found = Identifiers.in_order([found, self._aliases])
        if not len(found.row):
            return Uses(found.key, found.kind, found.register, found.checked, found.key, found.key)
        found, names, places = found.take(where(self.names[found.row] != 0)), self.names, self.places
        name = np.where(found.kind == IdentifierKind.NAME, names[found.row], read_stems(self.fields, found.row))
        door = combine(places.street, places.number) * (places.street != 0)
        return Uses(found.with_courts(), found.kind, found.register, found.checked, name, door[found.row])

    @once
    def identifiers(self) -> ByRow:
        found, contested = self._claimed, self.distrust.contested
        if len(contested):
            spared = where(self.distrust.spares(found))
            # A row without a name must not become a bridge between strangers.
            if (bridges := found.owned() & (find_sorted(contested, found.key) >= 0)).any():
                bridges[bridges] = read_stems(self.fields, found.row[bridges]) == 0
            found = found._replace(trust=np.where(bridges, np.int8(Trust.CLAIMED), found.trust)).take(spared)
        return found.by_row(len(self))

    @property
    def aliases(self) -> Identifiers:
        """Return the aliases that few enough names share."""
        return self._aliases.take(self.distrust.spares(self._aliases)) if len(self._aliases.row) else self._aliases

    def all_names(self) -> Keys:
        """Return each row's name, and then the aliases."""
        return Keys.concat([Keys.of(self.names), self.aliases.keys()])

    @once
    def _own_aliases(self) -> tuple[Flags, Hashes]:
        """Say which rows have an alias, and give a sorted hash of each alias together with its row."""
        has_one, (rows, keys) = np.zeros(len(self), np.bool_), self.aliases.keys()
        has_one[rows] = True
        return has_one, distinct(combine(keys, rows.astype(np.uint64)))

    def _goes_by(self, rows: Ints, names: Hashes) -> Flags:
        """Say whether each of these rows has that name as an alias."""
        has_one, aliases = self._own_aliases
        if len(some := where(found := has_one[rows])):
            found[some] = find_sorted(aliases, combine(names[some], rows[some].astype(np.uint64))) >= 0
        return found

    def mark_fillers(self) -> None:
        """Mark in the lexicon, where the matcher sees it, the aliases that too many names share."""
        if len(self.distrust.crowded) and len(self._aliases.row):
            aliases = self.fields.clues(ALIAS)[1]
            self.fields.lexicon["is_filler"][aliases[~self.distrust.spares(self._aliases)]] = True

    @once
    def unchecked(self) -> Flags:
        """Say which rows have a number that is not sound, or that only one court or state counts."""
        found, rows = self.identifiers.values, np.zeros(len(self), np.bool_)
        rows[found.row[(found.kind == NUMBER) & ((found.trust == WEAK) | (found.court != 0))]] = True
        return rows

    @once
    def vetoes(self) -> list[Veto]:
        """List the vetoes on these rows, strictest first."""
        found, names = self.identifiers.values, self.fields.by_row(read_numerals)
        numerals = Keys.of(names.numerals)
        websites = found.keys().take((found.kind == DOMAIN) & (found.trust != WEAK))
        sound = (found.kind == NUMBER) & (found.trust == OWN) & (found.country != DUNS)
        return [
            self._agreed(),
            self._registered(found.take(where(sound))),
            Veto.of(Rule.TWO_NUMERALS, numerals, len(self), names.series[numerals.row]),
            Veto.of(Rule.TWO_WEBSITES, websites, len(self)),
        ]

    def share_vetoes(self, labels: Ints) -> None:
        """Let each row be vetoed as its whole cluster would be."""
        self.vetoes = [veto.shared_within(labels) for veto in self.vetoes]

    def disagree(self, theirs: "Clues", left: Ints, right: Ints) -> Ints:
        """Return the pairs of our rows and theirs that differ in a column that must agree."""
        return self.vetoes[0].parts(theirs.vetoes[0], left, right)

    def _agreed(self) -> Veto:
        rows, words = self.fields.clues(AGREE)
        marks = Keys(rows, self.fields.lexicon["hash"][words])
        if not len(rows):
            return Veto.of(Rule.DISAGREE, marks, len(self))
        columns = pc.list_element(pc.split_pattern(self.records.vocabulary.take(words), ":", max_splits=2), 1)
        return Veto.of(Rule.DISAGREE, marks, len(self), hash_text(columns))

    def _registered(self, sound: Identifiers) -> Veto:
        """Numbers of one kind must be equal. Two countries' numbers are two firms', unless the very names are equal."""
        if not len(sound.row):
            return Veto.of(Rule.TWO_NUMBERS, sound.keys(), len(self))
        national = sound.take(where(sound.country != 0))
        names = combine(self.names, self.fields.whole(Field.LEGAL))[national.row]
        marks = Keys.concat([sound.keys(), Keys(national.row, national.country), Keys(national.row, names)])
        kinds = np.concatenate([sound.register, np.zeros(2 * len(national.row), np.uint64)])
        return Veto.of(Rule.TWO_NUMBERS, marks, len(self), kinds)

    def compare(self, theirs: "Clues", left: Ints, right: Ints, found: Reasons, sites_only: bool) -> Reasons:
        """Add to the matcher's findings on pairs of our rows and theirs. No rule for sites reads whole names."""
        found = found | shared_findings(self.identifiers, theirs.identifiers, left, right)
        for our_veto, their_veto in zip(self.vetoes, theirs.vetoes, strict=True):
            if len(parted := our_veto.parts(their_veto, left, right)):
                found[parted] |= _FINDING_OF[our_veto.rule]
        if len(theirs.identifiers.values.row):
            share_one = holds(found, Finding.SAME_REGISTRATION | Finding.UNCHECKED_NUMBER)
            found[self.unchecked[left] & theirs.unchecked[right] & ~share_one] |= Finding.OTHER_UNCHECKED
        if holds(found, Finding.TWO_WEBSITES).any():
            split = holds(found, Finding.TWO_WEBSITES) & holds(found, Finding.SAME_NAME) & ~holds(found, ONE_DOOR)
            found[split] |= Finding.BRAND_SPLIT
        if not sites_only:
            found |= self._compare_names(theirs, left, right)
        # A rare word matters only as support for a weak clue.
        weak = Finding.UNCHECKED_NUMBER | Finding.SAME_ACCOUNT | (0 if sites_only else Finding.SAME_ADDRESS)
        if len(unsure := where(holds(found, weak) & ~holds(found, Finding.SAME_NAME))):
            found[unsure[share_a_rare_word(self.fields, theirs.fields, left[unsure], right[unsure])]] |= (
                Finding.RARE_WORD
            )
        return found

    def _compare_names(self, theirs: "Clues", left: Ints, right: Ints) -> Reasons:
        our_names, their_names = self.names[left], theirs.names[right]
        # An alias that both rows have may be a franchise's.
        same = agree(our_names, their_names) | self._goes_by(left, their_names) | theirs._goes_by(right, our_names)
        nearby = same.copy()
        nearby[same] = in_one_area(self.places, theirs.places, left[same], right[same])
        return as_reasons(
            {
                Finding.SAME_NAME: same,
                Finding.SAME_AREA: nearby,
                Finding.UNPLACED: same & ~(self.places.located[left] & theirs.places.located[right]),
                Finding.GENERIC_NAME: same & ~(self.distinctive[left] & theirs.distinctive[right]),
                Finding.OTHER_WORDS: ~same & differ(our_names, their_names),
            }
        )
