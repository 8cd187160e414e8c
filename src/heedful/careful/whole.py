"""A whole text or document, from its segments."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from heedful.careful.model import Model
from heedful.careful.segment import Translated, translate_segment
from heedful.formats.document import Document
from heedful.jobs import check_text
from heedful.results import Translation, TranslationWarning
from heedful.streaming import Job, together
from heedful.text.parts import Segment, as_string


def translate_text(index: int, text: str, model: Model) -> Job[Translation]:
    """Each of its lines is a segment."""
    check_text(index, text)
    lines = yield from together([translate_segment(Segment((line,)), model) for line in text.split("\n")])
    return _gathered("\n".join(as_string(line.parts) for line in lines), lines, range(1, len(lines) + 1))


def translate_documents(
    documents: Sequence[Document], model: Model, run: Callable[[Iterable[Job[Translated]], int], Iterable[Translated]]
) -> list[Translation]:
    """A segment that occurs again is translated once."""
    distinct = list(dict.fromkeys(segment for document in documents for segment in document.segments))
    done = dict(zip(distinct, run((translate_segment(each, model) for each in distinct), len(distinct)), strict=True))
    results = []
    for document in documents:
        segments = [done[segment] for segment in document.segments]
        text = document.render([segment.parts for segment in segments])
        results.append(_gathered(text, segments, map(document.line_of, document.offsets)))
        if not results[-1].sentences:
            results[-1].warnings.append(TranslationWarning("nothing", "found nothing that needs translating"))
    return results


def _gathered(text: str, segments: Sequence[Translated], lines: Iterable[int]) -> Translation:
    placed = zip(segments, lines, strict=True)
    warnings = [replace(warning, line=line) for segment, line in placed for warning in segment.warnings]
    sentences = [sentence for segment in segments for sentence in segment.sentences]
    return Translation(text, sentences, sorted(warnings, key=lambda warning: warning.line))
