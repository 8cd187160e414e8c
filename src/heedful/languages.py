"""Language codes, and the pairs that a model translates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from heedful.errors import HeedfulError, UsageError
from heedful.records import check_types


def base_language(code: str) -> str:
    """`de`, `de-DE`, `DE_de`, `deu` and `ger` are all `de`."""
    base = re.split(r"[-_.@]", code.strip())[0].lower()
    if len(base) == 3:
        import langcodes  # slow to import, and two letters need no table

        if langcodes.tag_is_valid(base):
            return langcodes.standardize_tag(base, macro=True).partition("-")[0]
    return base


def check_code(code: str) -> str:
    if not isinstance(code, str) or not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*", code):
        raise UsageError(f"{code!r} is not a language code. Use one like de or pt-BR")
    return code


def plain(code: str) -> str:
    return code.strip().lower().replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Pair:
    """None stands for a language that the model does not name: any is accepted there."""

    source: str | None = None
    target: str | None = None
    prefix: str = ""  # put before the text, to ask the model for this pair

    def __post_init__(self) -> None:
        check_types(self)

    def __str__(self) -> str:
        return f"{self.source or 'any'} to {self.target or 'any'}"


def choose_pair(pairs: Sequence[Pair], source: str | None, target: str | None, model: str) -> Pair:
    """The one pair that fits. An exact code (pt-BR) beats a loose one (pt)."""

    def narrow(pairs: Sequence[Pair], side: str, code: str | None) -> Sequence[Pair]:
        if code is None:
            return pairs
        check_code(code)
        named = [(pair, getattr(pair, side)) for pair in pairs if getattr(pair, side)]
        if exact := [pair for pair, known in named if plain(known) == plain(code)]:
            return exact
        loose = [(pair, known) for pair, known in named if base_language(known) == base_language(code)]
        general = [pair for pair, known in loose if known.isalpha()]
        return general or [pair for pair, _ in loose] or [pair for pair in pairs if not getattr(pair, side)]

    fitting = narrow(narrow(pairs, "source", source), "target", target)
    if len(fitting) == 1:
        return fitting[0]
    offered = fitting or pairs
    known = ", ".join(map(str, offered[:40])) + (" and more" if len(offered) > 40 else "")
    if fitting:
        raise UsageError(f"{model} translates {known}. Choose one with --to (in Python: target)")
    asked = " ".join(f"{word} {code}" for word, code in [("from", source), ("to", target)] if code)
    raise HeedfulError(f"{model} does not translate {asked}, only {known}. Choose one of those, or another model")
