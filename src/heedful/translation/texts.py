"""Many texts as jobs: each is checked, an error names its text, and a repeated text is translated once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypeVar

from heedful.core.errors import TextError, UntranslatableError, UsageError, check_text
from heedful.core.results import Translation
from heedful.decoding.runner import Job, in_order
from heedful.translation.routing import Route

T = TypeVar("T")

RECENT = 2048  # texts that a stream remembers
LONGEST_REMEMBERED = 1000  # characters


def many(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str | bytes):
        raise UsageError("expected a list of texts. Put a single text in a list: [text]")
    if hasattr(texts, "columns"):  # or the names of a data frame's columns would be translated
        raise UsageError('expected a list of texts, not a table. Give one column: table["name"]')
    return texts


def checked(texts: Iterable[str]) -> list[str]:
    texts = list(many(texts))
    for index, text in enumerate(texts):
        check_text(index, text)
    return texts


def numbered(index: int, job: Callable[..., Job[T]], *texts: str) -> Job[T]:
    """So that an error names its text."""
    for text in texts:
        check_text(index, text)
    try:
        return (yield from job(*texts))
    except UntranslatableError as error:
        raise TextError(index, str(error)) from None


def longest_first(job: Callable[..., Job[T]], texts: Sequence[str], *more: Sequence[str]) -> list[T]:
    """The batch stays full to the end, and a text that is too long is refused at once. Repeats share a result."""
    rows, first_places = list(zip(texts, *more, strict=True)), dict[tuple[str, ...], int]()
    for index, row in enumerate(rows):
        first_places.setdefault(row, index)
    order = sorted(first_places, key=lambda row: -len(row[0]))
    results = dict(zip(order, in_order(numbered(first_places[row], job, *row) for row in order), strict=True))
    return [results[row] for row in rows]


def own_copy(result: Translation) -> Translation:
    """A caller may change one result's lists without changing those of its repeats."""
    return replace(result, sentences=[*result.sentences], warnings=[*result.warnings], models=[*result.models])


class _Slot:
    is_taken: bool = False
    result: Translation | None = None


def streamed(
    job: Callable[[Route, str], Job[Translation]], led: Iterable[tuple[Route, str]], *, may_wait: bool
) -> Iterator[Translation]:
    """Results come in order, so a text's first job has filled its slot by the time that a repeat reads it."""
    slot_for = lru_cache(RECENT)(lambda route, text: _Slot())

    def fill(index: int, route: Route, text: str) -> Job[_Slot]:
        check_text(index, text)
        slot = slot_for(route, text) if len(text) <= LONGEST_REMEMBERED else _Slot()
        if not slot.is_taken:
            slot.is_taken = True
            slot.result = yield from numbered(index, partial(job, route), text)
        return slot

    with closing(in_order((fill(index, *each) for index, each in enumerate(led)), may_wait=may_wait)) as slots:
        for slot in slots:
            assert slot.result is not None
            yield own_copy(slot.result)
