"""Confidence orders translations by their worth, and doubt points at words."""

import pytest

from heedful import Translator
from heedful.decoding.runner import run
from heedful.formats.appraisal import DOUBTFUL
from heedful.translation.confidence import word_doubts

PLAIN, GARBLED = "The children are playing in the garden.", "Blit flange wonk hue."


@pytest.fixture
def translator(portuguese):
    return Translator.load(source="en", target="pt", threads=1)


@pytest.mark.parametrize("options", [{}, {"raw": True}, {"beam": 4}, {"length_penalty": 2.0}])
def test_nonsense_is_trusted_less_than_plain_words_in_any_batch(translator, options):
    plain, garbled = (each.sentences[0] for each in translator.translate([PLAIN, GARBLED], **options))
    assert garbled.confidence + 0.05 < plain.confidence and DOUBTFUL < plain.confidence < 1
    assert translator.translate([GARBLED], **options)[0].sentences == [garbled]


def test_a_warning_lowers_it_and_an_exact_match_is_sure(translator):
    (cut,) = translator.translate([PLAIN], max_length=4)
    assert cut.warnings and cut.sentences[0].confidence <= 0.5
    results = translator.translate(["Page 3", "Page 4"], memory=[("Page 3", "Página 3")])
    assert [each.sentences[0].confidence for each in results] == [1, 0.99]


def test_a_wrong_word_is_the_most_doubtful(translator):
    leg = translator.guide({}).given().legs[0]
    doubts = run(word_doubts(leg, PLAIN, "As crianças estão brincando no jardim."))
    assert len(doubts) == 6 and max(doubts) < 0.8
    doubts = run(word_doubts(leg, PLAIN, "As crianças estão brincando no hospital."))
    assert doubts[5] > 0.99 > max(doubts[:5])
