"""What all readers of parallel text share."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from heedful.core.errors import HeedfulError
from heedful.core.languages import OTHER_SCRIPT, base_language, distance, language_names, plain

INLINE_CODE = "\ufffc"  # stands where a memory has a code of its own, such as a variable or a picture

TextPair = tuple[str, str]  # a side that is missing, or not ready for use, is empty

ROLES = [  # what people call the two columns when they do not name the languages
    {"source", "src", "original", "msgid", "input", "source text", "source segment", "source sentence"},
    {"target", "tgt", "trg", "translation", "msgstr", "output", "target text", "target segment", "target sentence"},
]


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
        return HeedfulError(
            f"{where} has no pair of {self.source} and {self.target}. Its languages: {listed}. Check --from and --to"
        )

    def is_reversed(self, where: object, source: str | None, target: str | None) -> bool:
        """For a file with two sides, whose languages may be left unsaid."""
        fits = [
            [self.closeness(code, said) if said else 1 for code, said in zip(order, (source, target), strict=True)]
            for order in (self, self[::-1])
        ]
        forward, backward = (sum(fit) if all(fit) else 0 for fit in fits)
        if forward or backward:
            return backward > forward
        raise self.not_in(where, [source or "", target or ""])

    def closeness(self, code: str, label: str) -> int:
        """3 for the very code, 2 for its language in its script, 1 for a label like `German (Austria)` or `text_de`."""
        return _closeness(code, label.strip(), self)


@lru_cache(4096)
def _among(languages: Languages, labels: tuple[str, ...]) -> list[tuple[int, int]]:
    source, target = (
        [languages.closeness(code, x) or 0.5 * (x.strip().lower().replace("_", " ") in roles) for x in labels]
        for code, roles in zip(languages, ROLES, strict=True)
    )
    fits = {(s, t): a + b for s, a in enumerate(source) if a for t, b in enumerate(target) if b and s != t}
    return [places for places, fit in fits.items() if fit == max(fits.values())]


@lru_cache(4096)
def _closeness(code: str, label: str, languages: Languages) -> int:
    if plain(label) == plain(code):
        return 3
    if re.fullmatch(r"[A-Za-z]{2,3}([-_@.][\w@.-]+)?", label) and base_language(label) == base_language(code):
        return 2 if code.isalpha() or label.isalpha() or distance(code, label) < OTHER_SCRIPT else 0
    name = re.sub(r"\s*\(.*\)$|[ _](text|sentence)$|^(text|sentence|source|target)[ _]", "", label.lower())
    inner = re.fullmatch(r"(?:source|target|text) \((.*)\)", label.lower())
    return int(bool({name, inner and inner[1]} & {base_language(code), plain(code), *language_names(code, *languages)}))
