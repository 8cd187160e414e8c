"""What all readers of parallel text share."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from heedful.core.errors import HeedfulError
from heedful.core.languages import OTHER_SCRIPT, base_language, distance, is_code, language_names, plain

log = logging.getLogger(__name__)

INLINE_CODE = "\ufffc"  # stands where a memory has a code of its own, such as a variable or a picture
LONGEST_LABEL = 100  # characters

TextPair = tuple[str, str]  # a side that is missing, or not ready for use, is empty
Notes = Sequence[tuple[str, str]]  # what else a file says of a pair, each with its label if it has one

ROLES = [  # what people call the two columns when they do not name the languages
    {"source", "src", "original", "msgid", "input", "source text", "source segment", "source sentence"},
    {"target", "tgt", "trg", "translation", "msgstr", "output", "target text", "target segment", "target sentence"},
]
LOOSE_ROLES = [  # these give way to the ones above
    {"term", "source term", "word", "phrase", "text", "sentence"},
    {"target term", "translated term", "translated text", "translated", "equivalent"},
]


class Record(NamedTuple):
    source: str
    target: str
    notes: Notes = ()
    codes: Sequence[str] = ()  # its languages, where a file's records differ in them
    is_reversed: bool = False  # the file has it the other way round


class NoSuchPair(HeedfulError):
    """The file is sound, but it is in other languages."""


class Languages(NamedTuple):
    source: str
    target: str

    def among(self, labels: Sequence[str], where: object = None) -> tuple[int, int] | None:
        """The places of the source and the target among codes or column names. With `where`, a tie is an error."""
        best = _among(self, tuple(labels))
        if len(best) > 1 and where:
            rivals = ", ".join(labels[n] for n in sorted({n for places in best for n in places}))
            raise HeedfulError(f"{where}: cannot choose among {rivals}. Name just two {self.source} and {self.target}")
        return best[0] if best else None

    def not_in(self, where: object, found: Iterable[str]) -> HeedfulError:
        listed = ", ".join(sorted(set(found) - {""})[:30]) or "none"
        return NoSuchPair(
            f"{where} has no pair of {self.source} and {self.target}. Its languages: {listed}. Check --from and --to"
        )

    def is_reversed(self, where: object, source: str | None, target: str | None) -> bool:
        """For a file with two sides, whose languages may be left unsaid."""
        forward, backward = self.fit(source, target), self.fit(target, source)
        if forward or backward:
            return backward > forward
        raise self.not_in(where, [source or "", target or ""])

    def is_catalogue_reversed(self, where: object, source: str | None, target: str | None) -> bool:
        """gettext seldom names the language of its msgids."""
        english = next((code for code in self if base_language(code) == "en"), None)
        is_reversed = self.is_reversed(where, source or (None if target else english), target)
        if not source and base_language(self[is_reversed]) != "en":
            log.warning(f"warning: {where}: taking its msgids for {self[is_reversed]}, though most are English")
        return is_reversed

    def fit(self, source: str | None, target: str | None) -> int:
        """0 if either is another language. What the file or the user leaves unsaid fits anything."""
        sides = zip(self, (source, target), strict=True)
        fits = [self.closeness(code, said) if said and is_code(code) else 1 for code, said in sides]
        return sum(fits) if all(fits) else 0

    def rivals(self, seen: Collection[str]) -> set[str]:
        """Asked for pt-BR, a file that has it gives none of its pt-PT."""
        exact = [code for code in self if not code.isalpha() and plain(code) in map(plain, seen)]
        near = {code for code in seen if any(self.closeness(asked, code) == 2 for asked in exact)}
        return {code for code in near if not code.isalpha() and plain(code) not in map(plain, self)}

    def closeness(self, code: str, label: str) -> int:
        """3 for the very code, 2 for its language in its script, 1 for a label like `German (Austria)` or `text_de`."""
        return _closeness(code, label.strip(), self)


@lru_cache(4096)
def _among(languages: Languages, labels: tuple[str, ...]) -> list[tuple[int, int]]:
    source, target = (
        [languages.closeness(code, label) or _as_role(label, side) for label in labels]
        for side, code in enumerate(languages)
    )
    fits = {(s, t): a + b for s, a in enumerate(source) if a for t, b in enumerate(target) if b and s != t}
    best = max(fits.values(), default=0)
    return [places for places, fit in fits.items() if fit == best]


def _as_role(label: str, side: int) -> float:
    name = label.strip().lower().replace("_", " ")
    if name in ROLES[side]:
        return 0.5
    return 0.25 if name in LOOSE_ROLES[side] else 0


@lru_cache(4096)
def _closeness(code: str, label: str, languages: Languages) -> int:
    if len(label) > LONGEST_LABEL:
        return 0
    if plain(label) == plain(code):
        return 3
    if re.fullmatch(r"[A-Za-z]{2,3}([-_@.][\w@.-]+)?", label) and base_language(label) == base_language(code):
        return 2 if code.isalpha() or label.isalpha() or distance(code, label) < OTHER_SCRIPT else 0
    name = re.sub(r"\s*\(.*\)$|[ _](text|sentence|term)$|^(text|sentence|term|source|target)[ _]", "", label.lower())
    inner = re.fullmatch(r"(?:source|target|text|term|translation) \((.*)\)", label.lower())
    return int(bool({name, inner and inner[1]} & {base_language(code), plain(code), *language_names(code, *languages)}))
