"""Text that a program reads, through a model that changes every word."""

import json
import re

import pytest
from stand_in import StandIn, foreign, through

from heedful.text.masking import mask
from heedful.text.settings import judge

CHANGING = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)])
BACKWARDS = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)][::-1])


@pytest.mark.parametrize(
    "span",
    [
        *[
            ":days",
            "$1",
            "%<amount>.2f",
            "%-5<n>d",
            "@:nav.home",
            "@.lower:(a.b)",
            "1\u20e3",
            "image/png",
            "DD.MM.YYYY",
        ],
        *[
            "dd/mm/yy",
            "dd.mm",
            "HH:mm",
            "yyyyMMdd",
            "EEEE, MMMM d",
            "yyyy-MM-dd'T'HH:mm:ss",
            "DA39A3EE5E6B4B0D",
            "abcdef1",
        ],
    ],
)
def test_a_span_is_hidden_whole(span):
    assert mask([f"Use {span} here."], lambda _: True).text == "Use \ufffc here."


def test_a_dollar_and_a_digit_is_an_argument_in_a_catalogue_or_after_the_first():
    assert not mask(["It is $2."], str.isascii).items and mask(["It is $2."], str.isascii, is_message=True).items
    assert len(mask(["Moved $1 to $2."], str.isascii).items) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{0} No cat|[1,9] Some cats|]9,Inf[ Many", "{0} cato Noo|[1,9] catso Someo|]9,Inf[ Manyo"),
        ("no cats | one cat | {n} cats", "catso noo | cato oneo | catso {n}"),
        ("{0} cat|{0} cats", "cato {0}|catso {0}"),
        ("Type | between words", "wordso betweeno | Typeo"),
        ("See {{ a | b }}", "{{ a | b }} Seeo"),
    ],
)
def test_forms_between_pipes_are_translated_apart(text, expected):
    assert through(BACKWARDS, text)[0].lower() == expected.lower()


@pytest.mark.parametrize(
    ("key", "value", "verdict"),
    [
        *[
            ("a", value, "setting")
            for value in ["ltr", "arrow-left", "en-US", "#fff", "12px", "application/x", "signOut"]
        ],
        *[("a", value, "words") for value in ["read-only", "e-mail", "warning", "Save", "and/or", "e.g.", "10-day"]],
        ("menu.saveIcon", "floppy-disk", "setting"),
        ("locale", "en", "setting"),
        ("dateFormat", "d/M/y", "setting"),
        ("format", "Add", "words"),
        ("icon", "Choose an icon", "words"),
        ("icon", "icon", "words"),
        ("alert.type", "warning", "doubtful"),
        ("fileType", "folder", "words"),
    ],
)
def test_values_that_are_no_words(key, value, verdict):
    assert judge(value, key) == verdict


def test_a_catalogue_keeps_its_settings_and_translates_the_same_word_elsewhere():
    values = {"icon": "home", "dir": "ltr", "logo": "data:image/png;base64,AAB3NzaC1kc==", "title": "home"}
    assert json.loads(through(CHANGING, json.dumps(values), "json")) == values | {"title": "homeo"}
    assert through(CHANGING, "warning", key="type") == ("warning", ["untranslated"])


class Eliding(StandIn):
    """It writes "the" as l', with no space after it."""

    def _attempt(self, text):
        words = [("l'" if word == "the" else foreign(word), n) for n, word in enumerate(text.split())]
        self.write = lambda _: list(self._joined(words))
        return super()._attempt(text)

    @staticmethod
    def _joined(words):
        for (before, _), (word, n) in zip([("", 0), *words], words, strict=False):
            if word != "l'":
                yield (before if before == "l'" else "") + word, n


@pytest.mark.parametrize(
    ("text", "apostrophes"),
    [
        ("Open the <b>app</b>", ["’"]),
        ("Open the {app}", ["’"]),
        ("{n, plural, other {Open the # apps}}", ["’"] * 2),
        ("Open the app {0}", ["’"]),
        ("It''s the app ''{0}''", ["''"] * 4),
        ("Open the app {name}", ["'"]),
        ("Open the app '{name}'", ["'"] * 3),
    ],
)
def test_a_models_apostrophe_quotes_nothing(text, apostrophes):
    assert re.findall("'+|’", through(Eliding(None), text)[0]) == apostrophes
