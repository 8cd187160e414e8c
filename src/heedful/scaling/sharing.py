"""The parent's side: an input is cut into shards, and their results come back in order."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from heedful.core.errors import TextError
from heedful.core.threads import ReadAhead
from heedful.formats.document import Document
from heedful.scaling.pieces import Piece, Pieces
from heedful.scaling.shards import LineShard, Pool, Refusal, SegmentShard
from heedful.text.parts import as_string
from heedful.translation.pipeline.documents import Plan
from heedful.translation.pipeline.segment import Translated
from heedful.translation.routing import Route
from heedful.translation.routing.guide import Guide
from heedful.translation.translator import Translator

T = TypeVar("T")

MOST_CHARACTERS = 120_000  # in a shard: enough that its batch is seldom part empty, and little to lose
FEWEST_TEXTS = 32
STREAM_CHARACTERS = 30_000  # less, since nobody knows when a stream will end
PATIENCE = 0.005  # seconds that a stream's shard waits for another line


def ahead(submitted: Iterable[T], pool: Pool) -> Generator[T, None, None]:
    """A thread submits, so that results are not held up while the input is."""
    with closing(ReadAhead(submitted, on_a_thread=True, most=pool.ahead)) as upcoming:
        yield from iter(upcoming.__next__, None)


def share_lines(pool: Pool, translator: Translator, texts: Iterable[str], total: int | None) -> Pieces:
    """The start of the input settles its language, so that is found here and not by each worker."""
    guide = translator.guide({})
    if not guide.must_detect:
        guide.given()  # a slip is reported at once, and what a new model needs measured is measured once
    is_led = guide.must_detect and not guide.is_auto
    led = ((guide.clue_to(route), text) for route, text in guide.lead(texts)) if is_led else ((None, x) for x in texts)

    def shards() -> Iterator[LineShard]:
        first = 0
        for lines in _bursts(led) if total is None else cut(led, total, pool.size, lambda line: len(line[1])):
            yield LineShard(first, [text for _, text in lines], [clue for clue, _ in lines] if is_led else None)
            first += len(lines)

    for receipt in ahead((pool.submit(translator, shard) for shard in shards()), pool):
        yield from unrefused(receipt())


def unrefused(pieces: Iterable[Piece | Refusal]) -> Pieces:
    for piece in pieces:
        if isinstance(piece, Refusal):
            raise TextError(piece.index, piece.reason)
        yield piece


def share_segments(
    pool: Pool, translator: Translator, documents: Sequence[Document], guide: Guide, route: Route
) -> Iterator[Translated]:
    """In the order of the document's plan, in which a repeated segment stands once."""
    (document,) = documents
    placed = Plan(documents, route).segments()
    way = *guide.languages, guide.clue_to(route)
    runs = cut(placed, len(placed), pool.size, lambda each: len(as_string(each[0].parts)))
    shards = (
        SegmentShard(document.name, [each for each, _ in run], [line for _, line in run], *way, document.finished)
        for run in runs
    )
    for receipt in ahead((pool.submit(translator, shard) for shard in shards), pool):
        yield from (replace(done, route=guide.by(done.route)) for done in receipt())


def cut(items: Iterable[T], total: int, workers: int, length: Callable[[T], int]) -> Iterator[list[T]]:
    """Shards shrink towards the end, so that the workers finish together."""
    run, characters = list[T](), 0
    for item in items:
        run.append(item)
        characters += length(item) + 1
        if characters >= MOST_CHARACTERS or len(run) >= max(FEWEST_TEXTS, total // (2 * workers)):
            yield run
            run, characters, total = [], 0, total - len(run)
    if run:
        yield run


def _bursts(items: Iterable[T]) -> Iterator[list[T]]:
    with closing(ReadAhead(items, on_a_thread=True)) as upcoming:
        while burst := upcoming.burst(STREAM_CHARACTERS, PATIENCE):
            yield burst
