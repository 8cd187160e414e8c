"""A sentence through two models in turn, or through none."""

import random
import re

from stand_in import StandIn, foreign, route_of, through, unruly

from heedful.decoding.runner import run
from heedful.translation.pipeline.documents import translate_text


def backwards(words):
    return [(foreign(word), n) for n, word in reversed(list(enumerate(words)))]


def forwards(words):
    return [(foreign(word), n) for n, word in enumerate(words)]


def test_with_no_model_a_text_comes_back_whole():
    text = "  Open <b>the {file}</b>, %s!\tThen  wait…  "
    assert through(route_of(), text) == (text, [])


def test_tags_and_links_follow_their_words_through_both_models():
    route = route_of(StandIn(backwards), StandIn(forwards))
    assert through(route, "<p>A <b>red</b> car {n} Z</p>", "html") == "<p>Z {n} caroo <b>redoo</b> A</p>"
    assert run(translate_text(route, "A red car Z")).sentences[0].links == [(0, 3), (1, 2), (2, 1), (3, 0)]


def test_a_word_that_the_second_model_cannot_read_is_carried_past_it():
    first = StandIn(lambda words: [("Łódź" if word == "city" else foreign(word), n) for n, word in enumerate(words)])
    assert through(route_of(first, StandIn(forwards)), "The city sleeps") == ("Theoo Łódź sleepsoo", [])


def test_the_first_models_warning_is_kept():
    first = StandIn(lambda words: [("Platzo", 0), ("71", 1)])
    assert through(route_of(first, StandIn(forwards)), "Seat 17") == ("Platzoo 71", ["number"])


def test_spans_and_terms_survive_two_unruly_models():
    for seed in range(200):
        choose, spans = random.Random(seed), ["{count}", "https://example.org/a", "%s", "%d"]
        words = ["the", "red", "door", "opens,", "now.", "Later"]
        text = " ".join(word for span in spans for word in [*choose.choices(words, k=choose.randint(1, 5)), span])
        written, _ = through(route_of(unruly(seed, glossary={"door": "Pforte"}), unruly(seed + 1)), text)
        assert all(written.count(span) == 1 for span in spans) and written.index("%s") < written.index("%d")
        assert written.count("Pforte") == text.count("door") and not re.search(r"[XYZ]\d|\ufffc", written)
