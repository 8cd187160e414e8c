"""A text with its finished translation, as a memory keeps it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from heedful.core.patterns import lazy_pattern
from heedful.text.parts import Parts, Tag

Role = Literal["open", "close", "atom", "aside"]

CODE_START = "\ufff9"
_CODE = lazy_pattern(f"{CODE_START}(open|close|atom|aside) ([^{CODE_START}\ufffb]*)\ufffb")


class Unit(NamedTuple):
    source: str  # either side may hold codes
    target: str
    key: str = ""  # as a segment has one

    def reversed(self) -> "Unit":
        return Unit(self.target, self.source, self.key)


def form_key(context: str, form: int) -> str:
    return f"{context}[{form}]"


def message_units(context: str, texts: Sequence[str], translations: Sequence[str]) -> Iterator[Unit]:
    """Of a gettext message. With a plural among its `texts`, each form is a unit. A lone form is for any number."""
    if len(texts) == 1:
        yield Unit(texts[0], translations[0], context)
        return
    for form, translation in enumerate(translations):
        yield Unit(texts[0 if form == 0 and len(translations) > 1 else 1], translation, form_key(context, form))


def code(role: Role, name: str) -> str:
    """Stands for a document's own markup. Codes of one name belong together, on one side and across both."""
    return f"{CODE_START}{role} {name}\ufffb"


def decoded(text: str) -> Parts:
    """With a tag for each code."""
    parts, done = list[str | Tag](), 0
    for match in _CODE.finditer(text):
        parts += [text[done : match.start()], Tag(match[0], match[1], match[2])]  # type: ignore[arg-type]
        done = match.end()
    return tuple(filter(None, [*parts, text[done:]]))


def without_codes(text: str) -> str:
    return _CODE.sub("", text) if CODE_START in text else text
