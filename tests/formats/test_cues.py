"""Timed words as cues, read back with pysubs2."""

import random
from itertools import pairwise

import pysubs2
import pytest

from heedful.core.results import TimedWord
from heedful.formats.recordings import Heard
from heedful.formats.registry import open_document

WORDS = ["a", "to", "of", "the", "bridge,", "council", "Maria", "1500", "responsibility", "winter.", "really?", "that"]
ODD = [
    "Donaudampfschifffahrtsgesellschaftskapitänswitwenrente",
    "橋を冬の前に修理することに合意した。",
    "&",
    "—",
    "1<2",
]


def timed(text, start=0.0, each=0.3):
    return [TimedWord(f" {word}", start + each * n, start + each * (n + 1)) for n, word in enumerate(text.split())]


def cues(words, translate=str, extension=".srt"):
    document = open_document(Heard.of("en", words), "recording", "talk", "en", "de", converted_to=extension)
    texts = [translate(segment.parts[0]) for segment in document.segments]
    return pysubs2.SSAFile.from_string(document.write([(text,) for text in texts]).text, extension[1:]), texts


@pytest.mark.parametrize("seed", range(30))
def test_cues_keep_their_limits_and_every_letter(seed):
    choose, words, now = random.Random(seed), [], 0.0
    for _ in range(choose.randint(1, 120)):
        start = now + choose.choice([0] * 12 + [0.3, 1.5, 9])
        now = start + choose.choice([0, 0.1, 0.2, 0.3, 0.3, 0.6, 1.2] + [9] * (seed % 5 == 0))
        words.append(TimedWord(f" {choose.choice(WORDS)}", round(start, 2), round(now, 2)))

    def translate(text):
        return " ".join(choose.choices(WORDS + ODD, k=max(1, round(len(text.split()) * choose.uniform(0.3, 2)))))

    found, texts = cues(words, translate if seed % 2 else str)
    for cue in found:
        lines = cue.text.split("\\N")
        assert len(lines) <= 2 and all(0 < len(line) <= 42 for line in lines) and 0 < cue.duration <= 7000
    assert all(a.end <= b.start for a, b in pairwise(found))
    assert "".join("".join(cue.text.replace("\\N", "") for cue in found).split()) == "".join("".join(texts).split())
    assert found[0].start == round(1000 * words[0].start)


def test_cues_break_at_sentences_commas_and_pauses():
    first = timed(
        "When the winter had come to the northern towns, the council agreed to repair the old bridge at once."
    )
    found, _ = cues([*first, *timed("It was late.", 6), *timed("Nobody came", 20), *timed("until the spring.", 30)])
    assert [(cue.start, cue.plaintext) for cue in found] == [
        (0, "When the winter had come\nto the northern towns,"),
        (2700, "the council agreed to repair\nthe old bridge at once."),
        (6000, "It was late."),
        (20_000, "Nobody came"),
        (30_000, "until the spring."),
    ]


def test_a_sentence_is_translated_whole_and_its_clauses_keep_their_times():
    words = [*timed("When the winter had come to the towns,"), *timed("they repaired the old bridge at once.", 4)]
    german = "Als der Winter endlich in die Städte des Nordens gekommen war, reparierten sie sofort die alte Brücke."
    found, texts = cues(words, lambda _: german, ".vtt")
    assert len(texts) == 1 and [(cue.start, cue.text[:11]) for cue in found] == [
        (0, "Als der Win"),
        (4000, "reparierten"),
    ]


@pytest.mark.parametrize(("extension", "line"), [(".srt", "a –> <b> &"), (".vtt", "a --&gt; &lt;b&gt; &amp;")])
def test_words_never_become_a_timing(extension, line):
    document = open_document(Heard.of("en", timed("Go on.")), "recording", "talk", "en", "de", converted_to=extension)
    assert document.write([("a --> <b> &",)]).text.endswith(f"\n{line}\n\n")
