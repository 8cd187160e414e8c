"""Whether a translation keeps its source's units and currencies. Models often write "9 Meter" for "9 feet"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heedful.core.language_rules import rules_of
from heedful.text import casing, numbers
from heedful.text.unit_names import SIGNS, Name, names_of, spelling_for

_SIGNS = "".join(sign for sign in SIGNS if len(sign) == 1)
# A number before a word or after a currency's code. Those in X1 and COVID-19 are none.
_QUANTITY = re.compile(r"\d(?:(?<![A-Za-z\d]\d)(?<![A-Za-z]-\d)[\d.,]*+[\s-]?(?:[^\W\d]|°)|(?<=[A-Z]{3}\s\d))")
_BEFORE_A_MEASURE = r"[\s-]?(?:de |d['’])?"  # Romanian's 20 de metri
_BEFORE_MONEY = r"[\s-]?(?:[^\s\d.,;()]{1,14}\.? ?){0,2}"  # 5 millions de dollars


class Mention(NamedTuple):
    start: int
    end: int
    text: str
    name: Name
    number: str  # that it goes with, or ""

    @property
    def is_money(self) -> bool:
        return self.name.unit.isupper()

    def is_like(self, other: "Mention") -> bool:
        """Pounds are both."""
        return self.is_money == other.is_money or "pound" in (self.name.family, other.name.family)


class Change(NamedTuple):
    written: Mention
    read: Mention | None  # that it stands for, if the source has any

    def __str__(self) -> str:
        if not self.read:
            return f"“{self.written.text}” is not in the source"
        return f"“{self.read.text}” seems to have become “{self.written.text}”"

    def cure(self, language: str) -> str:
        """What should have been written, if the number beside both shows that they belong together."""
        read, written = self.read, self.written
        if not (read and read.number and numbers.is_same(read.number, written.number)):
            return ""
        unit = read.name.unit
        if read.name.family == "pound" and read.is_money != written.is_money:
            unit = "GBP" if written.is_money else "mass-pound"
        is_whole = read.number.isdecimal() and len(read.number) < 10
        return spelling_for(unit, int(read.number) if is_whole else 1000, language)


class Verdict(NamedTuple):
    changes: Sequence[Change] = ()
    has_lost_one: bool = False  # which alone is no fault, since a unit has more names than CLDR knows


_ALL_KEPT = Verdict()


def compare(source: str, target: str, source_language: str, target_language: str) -> Verdict:
    """A change is a unit that the translation has more often than the source, while it has another less often."""
    customary = rules_of(source_language).customary_units
    if not (_QUANTITY.search(source) or _has_sign(source + target) or any(map(source.__contains__, customary))):
        return _ALL_KEPT
    if not (source_language and target_language):
        return _ALL_KEPT
    read = list(mentions(source, source_language))
    if not (read or _has_sign(target)):
        return _ALL_KEPT
    written = list(mentions(target, target_language))
    lost, changes = _unmatched(read, written), []
    for mention in _unmatched(written, read):
        rivals = [each for each in lost if each.is_like(mention)]
        origin = max(rivals, key=lambda each: numbers.is_same(each.number, mention.number), default=None)
        if origin or (_has_sign(mention.text) and not _names(mention.name.family, source, source_language)):
            changes.append(Change(mention, origin))
    return Verdict(changes, bool(lost))


def _has_sign(text: str) -> bool:
    return any(map(text.__contains__, _SIGNS))


def _unmatched(ours: Sequence[Mention], theirs: Sequence[Mention]) -> list[Mention]:
    """Those of a family that we have more of. If they have it with the same number, that one is matched."""
    surplus = Counter(each.name.family for each in ours) - Counter(each.name.family for each in theirs)

    def is_matched(mention: Mention) -> bool:
        same_family = (each for each in theirs if each.name.family == mention.name.family)
        return any(numbers.is_same(each.number, mention.number) for each in same_family)

    return [each for each in ours if each.name.family in surplus and not is_matched(each)]


def _names(family: str, text: str, language: str) -> bool:
    """Even with no number."""
    return any(name.family == family for _, name, _ in names_of(language).find(casing.lower(text)))


def mentions(text: str, language: str) -> Iterator[Mention]:
    for match, name, ending in names_of(language).find(lowered := casing.lower(text)):
        number, gap = _number_beside(lowered, *match.span(), is_money=name.unit.isupper() or name.family == "pound")
        is_plain = ending in ("", "s", "n")
        if (is_plain and not name.needs_number) or (number and (is_plain or not gap.strip())):
            yield Mention(*match.span(), text[match.start() : match.end()], name, number)


def _number_beside(text: str, start: int, end: int, is_money: bool) -> tuple[str, str]:
    """With what lies between. Money's sign or code may come before its number."""
    spans = numbers.number_spans(text)
    before = [(text[a:b], text[b:start]) for a, b in spans if b <= start][-1:]
    found = [each for each in before if re.fullmatch(_BEFORE_MONEY if is_money else _BEFORE_A_MEASURE, each[1])]
    if is_money and end - start <= 3:
        found += [(text[a:b], text[end:a]) for a, b in spans if a >= end and not text[end:a].strip()]
    return min(found, key=lambda each: len(each[1]), default=("", ""))
