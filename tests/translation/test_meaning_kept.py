"""Meaning that bare models change, with both families of real models."""

import re

import pytest
from stand_in import StandIn, foreign, through

from heedful import Translator


@pytest.mark.parametrize(
    ("text", "target", "keeps"),
    [
        ("The pool is 9 feet deep.", "de", "9 Fuß"),
        ("The salary is £28,000 per year.", "de", "£"),
        ("This action will DELETE ALL FILES in the folder.", "de", "LÖSCHT ALLE DATEIEN im Ordner"),
        ("About us.", "fr", "À propos"),
        ("Save As…", "de", "Speichern (unter|als)…"),  # a near tie, which rounding decides
        ("%d files were deleted", "fr", "%d fichiers"),
        ("No no no no no no no no.", "fr", "Non Non Non Non"),
        ("{n, plural, one {# file} other {# files were deleted}}", "ro", "other {# de "),
    ],
)
def test_t5(t5, text, target, keeps):
    (result,) = t5.translate([text], target=target)
    assert re.search(keeps, result.text) and not result.warnings, result


def test_t5_inflects_a_term_and_keeps_a_name(t5):
    glossary = {"valve": "Absperrventil", "Help": "Help"}
    results = t5.translate(["The valves are closed.", "Open Help if you need help.", "Help"], glossary=glossary)
    assert results[0].text == "Die Absperrventile sind geschlossen." and results[2].text == "Help"
    assert "Help" in results[1].text and "Hilfe" in results[1].text and not any(each.warnings for each in results)


def test_mozillas_model(portuguese):
    texts = ["The wall is 20 yards long.", "This will DELETE ALL FILES in the folder.", "The switches are broken."]
    results = Translator.load(source="en", target="pt").translate(texts, glossary={"switch": "botão"})
    wall, files, switches = (each.text for each in results)
    assert "20 jardas" in wall and "TODOS OS ARQUIVOS na pasta" in files and switches.startswith("Os botões")


def test_a_verb_is_conjugated_and_a_noun_that_ends_like_one_is_not(portuguese):
    glossary = {"deploy": "publicar", "lock": "bloquear", "ship": "expedir", "seat": "lugar", "lock pin": "cavilha"}
    expected = {
        "We deploy the app daily.": "publicamos",
        "The app %s was deployed.": "%s foi publicado",
        "<b>Lock</b> the door.": "<b>Bloqueie</b>",
        "Deploy": "Publicar",
        "The ship sank.": "navio",
        "Two seats are free.": "lugares",
        "Remove the lock pin.": "cavilha",
    }
    results = Translator.load(source="en", target="pt").translate(list(expected), glossary=glossary, links=True)
    for result, words in zip(results, expected.values(), strict=True):
        assert words in result.text and not result.warnings, result


def test_a_unit_that_no_retry_cures_is_mended_by_its_number_or_else_a_warning():
    model = StandIn(lambda words: [(words[0].lower().replace("nine", "neun"), 0), ("Meter", 1)])
    assert through(model, "9 feet") == ("9 Fuß", [])
    assert through(model, "nine feet") == ("neun Meter", ["unit"])


def test_sentences_in_a_quotation_stay_apart():
    written = "Er sagt “ganz nett.Mehr nicht, laut a.C. und node.JS”"

    def run_together(words):
        return [(word, n) for n, word in enumerate(written.split())]

    text, _ = through(StandIn(run_together), 'He says "quite nice. No more, by B.C. and node.JS"')
    assert "ganz nett. Mehr nicht, laut a.C. und node.JS" in text


@pytest.mark.parametrize(
    "text",
    [
        "It’s the team’s book, and I don’t want it.",
        "“I can’t go,” she said. “It’s too late.”",
        "The so-called ‘smart’ phones are the students’ favourites.",
        "The trans\xadlation of this well‑known docu\xadment is diffi\xadcult.",
    ],
)
def test_a_printers_marks_read_like_a_typewriters(portuguese, text):
    plain = str.maketrans("‘’“”‑", "''\"\"-", "\xad")
    printed, typed = Translator.load(source="en", target="pt").translate([text, text.translate(plain)])
    assert printed.text.translate(plain) == typed.text
    assert not set(printed.text) & set("'\"") and not printed.warnings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("„ 1 “ it’s", "„ 1 “ ito’so"),
        ('«one» or "two"', '«oneo» oro "twoo"'),
        ("‘one’s’ “two”", "‘oneo’so’ “twoo”"),
    ],
)
def test_the_sources_own_marks_come_back(text, expected):
    assert through(StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)]), text) == (expected, [])


def test_a_greeting_gains_nothing(portuguese):
    hello, thanks = Translator.load(source="en", target="pt").translate(["Hello", "Thank you!"])
    assert hello.text == "Olá"
    assert "obrigad" in thanks.text.lower() and len(thanks.text.split()) <= 3


def test_padding_that_no_retry_cures_is_a_warning():
    model = StandIn(lambda words: [(word, 0) for word in ["Danke", "für", "Ihren", "netten", "Besuch"]])
    assert through(model, "Thanks")[1] == ["addition"]
