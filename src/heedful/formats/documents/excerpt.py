"""A document within a document: a tag, a notebook's cell, a table's cell."""

from collections.abc import Callable
from typing import Any

from heedful.core.errors import HeedfulError
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts


class Excerpt(TextDocument):
    """It renders its own text. Its segments, warnings and errors are those of the whole."""

    def __init__(self, whole: TextDocument, text: str, place: int | Callable[[int], int]) -> None:
        """`place` is where it starts in the whole, or else tells where each of its offsets lies."""
        super().__init__(text, whole.name, whole.source, whole.target, segments=whole.segments)
        self._whole = whole
        self._place = (lambda offset: place + offset) if isinstance(place, int) else place

    def segment(self, parts: Parts, offset: int, **details: Any) -> int:
        return self._whole.segment(parts, self._place(offset), **details)

    def warn(self, offset: int, kind: str, message: str) -> None:
        self._whole.warn(self._place(offset), kind, message)

    def error(self, offset: int, message: str) -> HeedfulError:
        return self._whole.error(self._place(offset), message)
