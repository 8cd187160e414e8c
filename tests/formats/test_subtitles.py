"""Who says what in SRT, WebVTT and SubStation Alpha. pysubs2 is the judge of the last."""

import re

import pysubs2
import pytest
from stand_in import StandIn, foreign, marked, through

from heedful import HeedfulError
from heedful.formats.registry import open_document
from heedful.text.parts import as_string

BACKWARDS = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)][::-1])


def srt(*texts):
    return "".join(f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n\n" for n, text in enumerate(texts))


def segments(text, kind="srt"):
    return [as_string(each.parts) for each in open_document(text, kind, "doc", "en", "de").segments]


@pytest.mark.parametrize(
    "cues",
    [
        ["«TEN YEARS EARLIER»", "«We lived here.»"],
        ["«Paris, 1944»", "«We lived here.»"],
        ["«When we came to the door,»", "«NO ENTRY»", "«Go on.»"],
        ["«TEN YEARS EARLIER»\n«We lived here.»"],
        ["«[door slams]»\n«Who is there?»"],
        ["{\\an8}«the old town hall»", "«we lived here.»"],
        ["MARY: «Where have you been?»\nDR. LEE (off): «At the station.»"],
        ["«WARNING: Do not try this.»"],
        ["«Mary: Where have you been?»\n«Tom: At the station.»"],
        ["- MAN 2: <i>«Who?»</i>\n- «Me.»"],
        ["«CHAPTER ONE: THE START»", "«It was late.»"],
        ["«...and the old machine that we saw»", "«All is safe.»"],
        ["«10:30 -> 11:00 is the break.»"],
        ["«He said this and\nthen that: no.»"],
        ["«WE LIVED IN", "A SMALL HOUSE.»"],
        ["«He gave all of it to", "Mary today.»"],
    ],
)
def test_captions_and_speakers_stay_apart(cues):
    assert marked(re.sub("[«»]", "", srt(*cues)), "srt") == srt(*cues)


CLEAN = srt("We lived in a", "small house.", "NOTE the door.")


@pytest.mark.parametrize(
    "loose",
    [
        CLEAN.replace("\n\n", "\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", " \t\r\n"),
        CLEAN.replace(" --> ", "->"),
        CLEAN.replace("-->", "—>"),
        CLEAN.replace(",", ":"),
        re.sub(r",\d+", "", CLEAN),
        CLEAN.replace("00:00:0", "0:0:").replace(",900", ".9"),
        re.sub(r"(?m)^\d\n", "", CLEAN),
        re.sub(r"(?m)^(\d)\n", r"\1 ", CLEAN),
        CLEAN.replace("\n2\n", "\n\ufeff2\n"),
        "My film\n\n" + CLEAN.rstrip(),
    ],
)
def test_a_loosely_typed_file_reads_like_a_clean_one(loose):
    assert segments(loose) == ["We lived in a small house.", "NOTE the door."]


def test_a_cue_may_be_named_like_a_comment():
    text = (
        "WEBVTT\n\nNOTE a -> b\nkept\n\nNOTE-2\n00:01.000 --> 00:02.000\nYes.\n\nNOTE\n00:03.000 --> 00:04.000\nNo.\n"
    )
    assert segments(text, "vtt") == ["Yes.", "No."]


def test_a_reading_and_words_in_another_language_are_not_translated():
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\nsay <lang fr>oui</lang> to <ruby>big<rt>large</rt></ruby> men\n"
    written = through(BACKWARDS, text, "vtt")
    assert "<lang fr>oui</lang>" in written and "<rt>large</rt>" in written and "bigo" in written


def test_word_timestamps_stay_in_order_and_out_of_the_sentence():
    text = "WEBVTT\n\n00:01.000 --> 00:04.000\n{} <00:02.000>{} <00:03.000>{}\n"
    assert segments(text.format("one", "two", "three"), "vtt") == ["one two three"]
    written = through(BACKWARDS, text.format("one", "two", "three"), "vtt")
    assert written.lower() == text.format("threeo", "twoo", "oneo").lower()


def test_rolling_captions_repeat_the_same_translation():
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\n \n{0}\n\n00:02.000 --> 00:02.010\n{1}\n \n\n"
    text += "00:02.010 --> 00:03.000\n{1}\n{2}\n"
    source = text.format("we<00:01.500><c> live</c>", "we live", "out here")
    assert segments(source, "vtt") == ["we live out here"]
    assert marked(source, "vtt") == text.format("«we <00:01.500>live", "«we live", "out here»")


ASS = r"""[Script Info]
; A comment
Title: My film
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize
Style: Default,Arial,20

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,Not shown
Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ann,0,0,0,,{\an8\fad(1,2)}«Well, it is {\i1}very{\i0} red.»{a note}
Dialogue: 0,0:00:02.00,0:00:03.00,Default,Ann,0,0,0,,«We lived in\Na small house
Dialogue: 0,0:00:03.00,0:00:04.00,Default,Ann,0,0,0,,by the sea,»
Dialogue: 0,0:00:04.00,0:00:05.00,Default,Tom,0,0,0,,{\i1}«and we did not.»
Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,- «Who?»\N- «Me.»
Dialogue: 0,0:00:06.00,0:00:07.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9 b 1 2 3 4 5 6
Dialogue: 0,0:00:07.00,0:00:08.00,Default,,0,0,0,,{\pos(1,2)\p2}m 0 0 {\c&HFF&}l 9 9{\p0}«The exit.»
Dialogue: 0,0:00:08.00,0:00:09.00,Default,,0,0,0,,{\k10}«Sing {\k20}it {\kf30}now.»
"""
UNMARKED = re.sub("[«»]", "", ASS)


def test_only_the_dialogues_words_are_translated():
    assert marked(UNMARKED, "ass") == ASS


@pytest.mark.parametrize("version", ["ass", "ssa"])
def test_pysubs2_finds_the_same_events_and_overrides(version):
    def frame(event):
        return event.start, event.end, event.name, event.type, sorted(re.findall(r"\{.*?\}|\\N", event.text))

    before = pysubs2.SSAFile.from_string(UNMARKED)
    after = pysubs2.SSAFile.from_string(through(BACKWARDS, before.to_string(version), "ass"))
    assert list(map(frame, after)) == list(map(frame, before))
    assert [new.text == old.text for new, old in zip(after, before, strict=True)] == [n in (0, 6) for n in range(9)]
    assert r"{\i1}veryo{\i0}" in after[1].text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hello\n", r"line 1: has no \[Events\]"),
        ("[Events]\nDialogue: 0,0:00:01.00,Hello\n", "line 2: this Dialogue has 3 of its 10 fields"),
        ("[Events]\nFormat: Start, End, Text\nDialogue: soon,later,Hello\n", "line 3: expected this Dialogue's start"),
    ],
)
def test_a_broken_script_is_named_with_its_line(text, words):
    with pytest.raises(HeedfulError, match=words):
        segments(text, "ass")
