"""What fuzzing.py found, each with the right result, and a short seeded run of its checks."""

import random

import pytest
from fuzzing import CHECKS, SEEDS
from stand_in import StandIn, through

from heedful import HeedfulError
from heedful.formats.documents.tagged import Tagging, find_segments
from heedful.formats.registry import open_document

BACKWARDS = StandIn(lambda words: [(word, n) for n, word in enumerate(words)][::-1])
TIMING = "1\n00:00:01,000 --> 00:00:02,000\n"


def xml(document):
    find_segments(document, Tagging(splitting=["s"]))


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("html", "one two <code>x", "two one <code>x"),
        (xml, "go <a>one <![CDATA[x]]><e>two</e></a> three", "go <a>one <![CDATA[x]]><e>two</e></a> three"),
        (xml, "go <a>one <s>x</s><e>two</e></a> three", "go <a>one <s>x</s><e>two</e></a> three"),
    ],
)
def test_moved_words_leave_the_structure_as_it_was(kind, text, expected):
    assert through(BACKWARDS, text, kind) == expected


def test_a_translation_never_forms_a_timing():
    document = open_document(f"{TIMING}Later\n", "srt", "doc", "en", "de")
    assert document.render([("00:08,000 --> 00:09,000",)]) == f"{TIMING}00:08,000 – 00:09,000\n"


def test_html_that_comes_back_the_same_keeps_its_bytes_beside_an_attribute():
    document = open_document("c><img alt=t>", "html", "doc", "en", "")
    assert document.render([each.parts for each in document.segments]) == "c><img alt=t>"


def test_a_catalogues_control_characters_stay_escaped():
    written = through(BACKWARDS, 'msgid ""\nmsgstr "X-Note: \\0\\033\\n"\n', "po")
    assert '"X-Note: \\000\\033\\n"' in written


def test_a_header_with_a_plural_is_refused():
    with pytest.raises(HeedfulError, match="line 2: not valid PO"):
        open_document('msgid ""\nmsgid_plural ""\nmsgstr[0] ""\n', "po", "doc", "en", "de")


@pytest.mark.parametrize("opening", ["<![CDATA[", "<!--"])
def test_xml_that_is_cut_short_is_refused(opening):
    with pytest.raises(HeedfulError, match=r"line 2: not valid XML \(unclosed"):
        open_document(f"<b>one</b>\n{opening} two", xml, "doc", "en", "de")


@pytest.mark.parametrize("target", CHECKS)
def test_spliced_seeds(target):
    choose = random.Random(target)
    for _ in range(100):
        first, second = choose.choices(SEEDS[target], k=2)
        CHECKS[target]((first[: choose.randint(0, len(first))] + second[choose.randint(0, len(second)) :]).encode())
