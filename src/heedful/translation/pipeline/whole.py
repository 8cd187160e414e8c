"""A whole text or document, from its segments."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from heedful.core.results import Translation, TranslationWarning
from heedful.decoding.runner import Job, Plan, together
from heedful.formats.document import Document
from heedful.text.parts import Segment, as_string
from heedful.translation.jobs import check_text
from heedful.translation.pipeline.model import Model
from heedful.translation.pipeline.segment import Translated, translate_segment


def translate_text(index: int, text: str, model: Model) -> Job[Translation]:
    """Each of its lines is a segment."""
    check_text(index, text)
    lines = yield from together([translate_segment(Segment((line,)), model) for line in text.split("\n")])
    return _gathered("\n".join(as_string(line.parts) for line in lines), lines, range(1, len(lines) + 1))


def plan_documents(documents: Sequence[Document], model: Model) -> Plan[list[Translation]]:
    """A segment that occurs again is translated once."""
    distinct = list(dict.fromkeys(segment for document in documents for segment in document.segments))

    def finish(translated: Sequence[Translated]) -> list[Translation]:
        done = dict(zip(distinct, translated, strict=True))
        return [_rendered(document, [done[segment] for segment in document.segments]) for document in documents]

    return Plan(len(distinct), lambda index: translate_segment(distinct[index], model), finish)


def _rendered(document: Document, segments: Sequence[Translated]) -> Translation:
    text = document.render([segment.parts for segment in segments])
    result = _gathered(text, segments, document.lines)
    if not result.sentences:
        result.warnings.append(TranslationWarning("nothing", "found nothing that needs translating"))
    return result


def _gathered(text: str, segments: Sequence[Translated], lines: Iterable[int]) -> Translation:
    placed = zip(segments, lines, strict=True)
    warnings = [replace(warning, line=line) for segment, line in placed for warning in segment.warnings]
    sentences = [sentence for segment in segments for sentence in segment.sentences]
    return Translation(text, sentences, sorted(warnings, key=lambda warning: warning.line))
