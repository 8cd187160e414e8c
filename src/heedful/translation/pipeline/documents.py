"""A text or a document as segments, and their translations as one result."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import starmap
from operator import attrgetter

from heedful.core.errors import UntranslatableError
from heedful.core.results import Translation, TranslationWarning
from heedful.decoding.runner import Job
from heedful.formats.appraisal import Appraised
from heedful.formats.document import Document
from heedful.text.parts import Segment, as_string
from heedful.translation.pipeline.appraising import appraised
from heedful.translation.pipeline.segment import Translated, translate_segment
from heedful.translation.routing import Route

Chooser = Callable[[Segment], Route]


def translate_text(route: Route, text: str, *, with_rows: bool = False) -> Job[Translation]:
    """Each of its lines is a segment."""
    segments = [Segment((line,)) for line in text.split("\n")]
    if route.memory and len(segments) > 1:
        segments = _with_neighbours(segments)
    jobs = (translate_segment(segment, route) for segment in segments)
    lines = (yield jobs) if len(segments) > 1 else [(yield from next(jobs))]
    numbers = range(1, len(lines) + 1)
    result = _gathered("\n".join(as_string(line.parts) for line in lines), route, lines, numbers)
    return _reviewable(result, segments, lines, appraised(lines), numbers) if with_rows else result


def _with_neighbours(segments: Sequence[Segment]) -> list[Segment]:
    """A part of a document keeps those that it was given in the whole."""
    around = [(), *(segment.parts for segment in segments), ()]
    return [replace(each, neighbours=each.neighbours or (around[n], around[n + 2])) for n, each in enumerate(segments)]


class Plan:
    """The jobs for some documents, and how their results become translations.

    A repeated segment is one job, unless a memory might tell its places apart.
    With `choose`, a segment may take another route than the documents' own.
    """

    def __init__(self, documents: Sequence[Document], route: Route, choose: Chooser | None = None) -> None:
        self._documents, self._route, self._choose = documents, route, choose
        self._memory_of = cache(lambda number, route: _with_own_entries(route, documents[number]))
        self._work: dict[Hashable, tuple[Segment, int, int]] = {}  # with its document's number, and its index there
        self._names: list[Sequence[Hashable]] = []  # for each document, those of its segments' jobs
        for number, document in enumerate(documents):
            segments: Sequence[Segment] = document.segments
            names: Sequence[Hashable] = segments
            if route.memory or document.finished:
                segments = _with_neighbours(segments)
                names = [(number, each, each.key, each.marked, each.neighbours) for each in segments]
            self._names.append(names)
            for index, (name, segment) in enumerate(zip(names, segments, strict=True)):
                self._work.setdefault(name, (segment, number, index))

    def __len__(self) -> int:
        return len(self._work)

    def segments(self) -> list[tuple[Segment, int]]:
        """Those of the jobs, each with its first line."""
        lines = [document.lines for document in self._documents]
        return [(segment, lines[number][index]) for segment, number, index in self._work.values()]

    def jobs(self) -> Iterator[Job[Translated]]:
        return starmap(self._job, self._work.values())

    def _job(self, segment: Segment, number: int, index: int) -> Job[Translated]:
        document = self._documents[number]
        try:
            route = self._choose(segment) if self._choose else self._route
            if not document.finished:
                return (yield from translate_segment(segment, route))
            return replace((yield from translate_segment(segment, self._memory_of(number, route))), route=route)
        except UntranslatableError as error:
            raise UntranslatableError(f"{document.name}, line {document.lines[index]}: {error}") from None

    def finish(self, results: Iterable[Translated], *, with_rows: bool = False) -> list[tuple[Translation, bytes]]:
        """For each document, its translation and its file."""
        done, finished = dict(zip(self._work, results, strict=True)), []
        for document, names in zip(self._documents, self._names, strict=True):
            segments = [done[name] for name in names]
            written = document.write(parts := appraised(segments))
            result = _gathered(written.text, self._route, segments, document.lines, written.warnings, written.places)
            if not result.sentences and not written.has_translations:
                result.warnings.append(TranslationWarning("nothing", "found nothing that needs translating"))
            if with_rows:
                result = _reviewable(result, document.segments, segments, parts, document.lines)
            finished.append((result, written.content))
        return finished


def _reviewable(
    result: Translation, segments: Sequence[Segment], done: Sequence[Translated], parts: Appraised, lines: Sequence[int]
) -> Translation:
    """With a row for each segment that was translated, or that was left with a warning."""
    from heedful.translation.pipeline.rows import Reviewable, row_of

    rows = [
        row_of(segment, each, parts.appraisal(index), lines[index])
        for index, (segment, each) in enumerate(zip(segments, done, strict=True))
        if (each.sentences or each.warnings) and (each.route.legs or each.route.source != each.route.target)
    ]
    return Reviewable(**vars(result), rows=rows)


def untranslated(document: Document, language: str | None) -> tuple[Translation, bytes]:
    """For one that is converted, and is meant to stay in its language."""
    written = document.write([segment.parts for segment in document.segments])
    return Translation(written.text, [], [*written.warnings], language, []), written.content


def _with_own_entries(route: Route, document: Document) -> Route:
    """A document's finished entries are memory for the rest of it."""
    from heedful.translation.memory.memory import Memory

    memory = route.memory or Memory.empty(route.source, route.target)
    return replace(route, memory=memory.with_entries(document.finished, document.name)) if route.legs else route


def _gathered(
    text: str,
    route: Route,
    segments: Sequence[Translated],
    lines: Iterable[int],
    more: Sequence[TranslationWarning] = (),
    places: Sequence[str] = (),
) -> Translation:
    warnings, sentences, routes = [*more], [], set()
    models: dict[str, None] = {}
    told: set[int] = set()
    for segment, line in zip(segments, lines, strict=True):
        if not places:
            warnings += [replace(warning, line=line) for warning in segment.warnings]
        elif segment.warnings and id(segment) not in told:  # one text may fill a column, or stand on every layout
            told.add(id(segment))
            placed = (
                replace(each, message=f"{places[line - 1]}: {each.message}", line=line) for each in segment.warnings
            )
            warnings += dict.fromkeys(placed)
        sentences += segment.sentences
        if segment.route not in routes and any(sentence.origin != "memory" for sentence in segment.sentences):
            routes.add(segment.route)
            models |= dict.fromkeys(segment.route.models)
            # A route's note is given once, where it is first taken.
            warnings += [replace(segment.route.note, line=line)] if segment.route.note else []
    return Translation(text, sentences, sorted(warnings, key=attrgetter("line")), route.source or None, list(models))
