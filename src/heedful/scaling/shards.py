"""What a worker is given. A shard holds its own text, and takes every option from the pickled translator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Protocol, cast

from heedful.core.errors import TextError
from heedful.decoding.runner import in_order
from heedful.formats.document import Document
from heedful.scaling.pieces import Piece, document_piece, line_pieces
from heedful.text.bitext import Unit
from heedful.text.parts import Segment
from heedful.translation.pipeline.segment import Translated
from heedful.translation.routing.guide import Guide
from heedful.translation.translator import Translator, plan_for


@dataclass(frozen=True)
class Refusal:
    """In place of a line's piece, and of all after it."""

    index: int
    reason: str


@dataclass(frozen=True)
class LineShard:
    first: int  # the index of its first line in the input
    texts: Sequence[str]
    clues: Sequence[str | None] | None  # to each line's route. None if it is for these lines alone to tell

    def translate(self, translator: Translator) -> list[Piece | Refusal]:
        guide, pieces = _guide(translator), list[Piece | Refusal]()
        led = guide.lead(self.texts) if self.clues is None else zip(map(guide.by, self.clues), self.texts, strict=True)
        try:
            for piece in line_pieces(translator.stream_led(led, {}, may_wait=False), translator.defaults, self.first):
                pieces.append(piece)
        except TextError as error:
            pieces.append(Refusal(self.first + error.index, error.reason))
        return pieces


@dataclass(frozen=True)
class DocumentShard:
    name: str
    kind: str
    content: bytes
    converted_to: str

    def translate(self, translator: Translator) -> list[Piece]:
        (done,) = translator.translate_documents(
            {self.name: self.content}, self.kind, {}, converted_to=self.converted_to
        )
        return [document_piece(*done, translator.defaults)]


@dataclass(frozen=True)
class SegmentShard:
    """Part of a document that the parent has read, and will write."""

    name: str
    segments: list[Segment]
    lines: Sequence[int]
    source: str | None
    target: str | None
    clue: str | None
    finished: list[Unit]

    def translate(self, translator: Translator) -> list[Translated]:
        """A route holds loaded models, so each result has the clue to its route in its place."""
        guide = _guide(translator, self.source, self.target)
        plan = plan_for([cast(Document, self)], guide, guide.by(self.clue))
        return [replace(done, route=cast(Any, guide.clue_to(done.route))) for done in in_order(plan.jobs())]


Shard = LineShard | DocumentShard | SegmentShard
Receipt = Callable[[], list[Any]]  # waits for a shard's results, or raises its error


class Pool(Protocol):
    size: int  # the number of workers that work is cut for
    ahead: int  # the most shards that are under way

    def submit(self, translator: Translator, shard: Shard) -> Receipt: ...


@lru_cache(maxsize=4)
def _guide(translator: Translator, source: str | None = None, target: str | None = None) -> Guide:
    """Kept, so that a worker reads a glossary once, and not for each shard."""
    return translator.guide({"source": source, "target": target})
