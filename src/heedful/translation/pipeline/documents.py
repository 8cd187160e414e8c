"""A text or a document as segments, and their translations as one result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from heedful.core.errors import UntranslatableError
from heedful.core.results import Translation, TranslationWarning
from heedful.decoding.runner import Job
from heedful.formats.document import Document
from heedful.text.parts import Segment, as_string
from heedful.translation.pipeline.segment import Translated, translate_segment
from heedful.translation.routing import Route

Chooser = Callable[[Segment], Route]


def translate_text(route: Route, text: str) -> Job[Translation]:
    """Each of its lines is a segment."""
    lines = yield (translate_segment(Segment((line,)), route) for line in text.split("\n"))
    return _gathered("\n".join(as_string(line.parts) for line in lines), route, lines, range(1, len(lines) + 1))


class Plan:
    """The jobs for some documents, and how their results become translations. A repeated segment is one job.

    With `choose`, a segment may take another route than the documents' own.
    """

    def __init__(self, documents: Sequence[Document], route: Route, choose: Chooser | None = None) -> None:
        self._documents, self._route, self._choose = documents, route, choose
        self._first_places: dict[Segment, tuple[Document, int]] = {}
        for document in documents:
            for index, segment in enumerate(document.segments):
                self._first_places.setdefault(segment, (document, index))

    def __len__(self) -> int:
        return len(self._first_places)

    def jobs(self) -> Iterator[Job[Translated]]:
        return (self._job(segment, *place) for segment, place in self._first_places.items())

    def _job(self, segment: Segment, document: Document, index: int) -> Job[Translated]:
        try:
            return (yield from translate_segment(segment, self._choose(segment) if self._choose else self._route))
        except UntranslatableError as error:
            raise UntranslatableError(f"{document.name}, line {document.lines[index]}: {error}") from None

    def finish(self, results: Iterable[Translated]) -> list[tuple[Translation, bytes]]:
        """For each document, its translation and its file."""
        done, finished = dict(zip(self._first_places, results, strict=True)), []
        for document in self._documents:
            segments = [done[segment] for segment in document.segments]
            written = document.write([segment.parts for segment in segments])
            result = _gathered(written.text, self._route, segments, document.lines, written.warnings)
            if not result.sentences and not written.has_translations:
                result.warnings.append(TranslationWarning("nothing", "found nothing that needs translating"))
            finished.append((result, written.content))
        return finished


def _gathered(
    text: str,
    route: Route,
    segments: Sequence[Translated],
    lines: Iterable[int],
    more: Sequence[TranslationWarning] = (),
) -> Translation:
    warnings, sentences, routes = [*more], [], set()
    models: dict[str, None] = {}
    for segment, line in zip(segments, lines, strict=True):
        warnings += [replace(warning, line=line) for warning in segment.warnings]
        sentences += segment.sentences
        if segment.sentences and segment.route not in routes:  # a route's note is given once, where it is first taken
            routes.add(segment.route)
            models |= dict.fromkeys(segment.route.models)
            warnings += [replace(segment.route.note, line=line)] if segment.route.note else []
    return Translation(text, sentences, sorted(warnings, key=attrgetter("line")), route.source or None, list(models))
