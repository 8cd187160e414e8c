"""A recording, once it has been heard. Its sentences are translated whole, and only then cut into cues."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from heedful.core.languages import base_language
from heedful.core.results import TimedWord
from heedful.formats.document import Results, Stated
from heedful.formats.documents.subtitle_conversion import written_afresh
from heedful.formats.recordings.cutting import cues_of
from heedful.formats.rewritten import Rewritten
from heedful.text.parts import Segment, as_string
from heedful.text.sentences import sentence_spans

LONG_PAUSE = 2.0  # seconds, which no sentence runs across
MOST_WORDS = 80  # in a sentence. Whisper sometimes writes no full stops


class Heard(bytes):
    """The language and the timed words, which stand in for a recording's own bytes."""

    @classmethod
    def of(cls, language: str | None, words: Sequence[TimedWord]) -> "Heard":
        return cls(json.dumps([language, words]).encode())


def _heard(document: Rewritten) -> tuple[str | None, list[TimedWord]]:
    if not isinstance(document.content, Heard):
        raise document.error("a recording cannot be read here. Use: heedful translate")
    language, words = json.loads(document.content)
    return language, [TimedWord(*word) for word in words]


def stated_languages(document: Rewritten) -> Stated:
    return _heard(document)[0] if isinstance(document.content, Heard) else None, None


def find_segments(document: Rewritten) -> None:
    language, words = _heard(document)
    sentences = list(_sentences(words, base_language(language or "en")))
    for sentence in sentences:
        document.add(Segment((_text(sentence).strip(),)), int(sentence[0].start) + 1)
    if not sentences:
        document.warn(1, "nothing", "no speech was heard")

    def render(results: Results) -> tuple[str, bytes]:
        texts = [" ".join(as_string(parts).split()) for parts in results]
        if document.converted_to == ".txt":
            text = "".join(f"{line}\n" for line in texts)
        else:
            text = written_afresh(cues_of(sentences, texts), to_vtt=document.converted_to == ".vtt")
        return text, text.encode()

    document.render = render


def _text(words: Sequence[TimedWord]) -> str:
    return "".join(word.text for word in words)


def _sentences(words: Sequence[TimedWord], language: str) -> Iterator[Sequence[TimedWord]]:
    pauses = [n for n in range(1, len(words)) if words[n].start - words[n - 1].end > LONG_PAUSE]
    for first, last in pairwise([0, *pauses, len(words)]):
        spoken = words[first:last]
        word_ends = list(accumulate(len(word.text) for word in spoken))
        cuts = {bisect_right(word_ends, end) for _, end in sentence_spans(_text(spoken), language)}
        for start, end in pairwise(sorted({0, *cuts, len(spoken)})):
            yield from _shortened(spoken[start:end])


def _shortened(words: Sequence[TimedWord]) -> Iterator[Sequence[TimedWord]]:
    """Cut at its longest pauses."""
    while len(words) > MOST_WORDS:
        cut = max(range(MOST_WORDS // 4, MOST_WORDS * 3 // 4), key=lambda n: words[n].start - words[n - 1].end)
        yield words[:cut]
        words = words[cut:]
    yield words
