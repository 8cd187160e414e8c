"""Units, capitals, repetition and inflected terms, as functions of text."""

import pytest

from heedful.core.language_rules import rules_of
from heedful.text import units
from heedful.text.casing import shouted_spans
from heedful.text.glossary import Glossary
from heedful.text.inflection import conjugated, forms
from heedful.text.loops import loop_in


@pytest.mark.parametrize(
    ("source", "language", "target", "cures"),
    [
        ("It is 9 feet deep.", "de", "Es ist 9 Meter tief.", ["Fuß"]),
        ("100 km (62 miles)", "de", "100 km (62 km)", ["Meilen"]),
        ("It cost £5 million.", "de", "Es kostete 5 Millionen Euro.", ["£"]),
        ("It weighs 5 pounds.", "de", "Es wiegt 5 kg.", ["Pfund"]),
        ("It costs $20.", "pt", "Custa R$ 20.", ["$"]),
        ("It is 70°F.", "pt", "Faz 70°C.", ["graus Fahrenheit"]),
        ("About 3 miles", "ru", "Около 3 километров", ["мили"]),
        ("About 3 miles", "zh", "大约3公里", ["英里"]),
        ("nine feet", "de", "neun Meter", [""]),
        ("It costs 500.", "de", "Es kostet 500 $.", [""]),
        ("5 metres at 60 mph for $3", "de", "5 Metern mit 60 Meilen in der Stunde für 3 Dollar", []),
        ("£5m for 3 in 10 of 5 km", "de", "5 Millionen Pfund für 3 von 10 auf 5 Kilometern", []),
        ("He walked 2 km on foot.", "pt", "Ele andou 2 km.", []),
    ],
)
def test_a_changed_unit_and_its_cure(source, language, target, cures):
    assert [change.cure(language) for change in units.compare(source, target, "en", language).changes] == cures


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It will DELETE ALL PDF FILES now, PERMANENTLY.", ["DELETE ALL PDF FILES", "PERMANENTLY"]),
        ("The WHO and the US fight AIDS and COVID-19.", []),
        ("Type DELETE, or send a DELETE request.", []),
        ("The fund (CARE) uses INSERT INTO.", []),
    ],
)
def test_emphasis_is_told_from_acronyms_and_literals(text, expected):
    spans = shouted_spans(text, lambda word: word not in ("pdf", "covid"), rules_of("en"))
    assert [text[start:end] for start, end in spans] == expected


def test_repetition_is_cut_only_to_the_sources_own():
    assert not loop_in("hahahaha", "ja ja ja ja") and not loop_in("Tick tock, tick tock, tick tock", "tic " * 6)
    loop = loop_in("No no no no.", target := "Non " * 30)
    assert (target[: loop.start], loop.is_echo) == ("Non Non Non Non", True)
    assert not loop_in("No.", target).is_echo


@pytest.mark.parametrize(
    ("language", "entry", "hits", "misses"),
    [
        ("en", "battery pack", ["battery packs"], ["battery packing"]),
        ("en", "plan", ["Plans"], ["planes", "plant", "planned"]),
        ("en", "new", [], ["news"]),
        ("en", "child", ["Children"], ["childhood"]),
        ("en", "design criterion", ["design criteria"], []),
        ("en", "API", ["APIs"], ["apis"]),
        ("de", "Vorgang", ["Vorgänge", "Vorgängen", "Vorgangs"], ["vorgänge"]),
        ("pt", "botão vermelho", ["botões vermelhos"], ["botas vermelhas"]),
        ("ru", "запорный клапан", ["запорных клапанов", "запорным клапаном"], ["запорный клапанный"]),
        ("el", "χρήστης", ["χρήστες"], ["χρήση"]),
        ("ko", "밸브", ["밸브를"], ["밸런스"]),
    ],
)
def test_a_term_is_found_in_its_forms_only(language, entry, hits, misses):
    glossary = Glossary({entry: "term"})
    assert [text for text in hits + misses if glossary.find(text, language)] == hits


def test_a_verb_is_found_in_its_tenses():
    glossary = Glossary({"stop": "parar", "copy": "duplicar", "Save": "Gravar", "plan": "plano", "bar": "bar"})
    found = glossary.find_verbs("stopped copies Saving planned bars", "en", "pt")
    assert [term.target for term in found] == ["parar", "duplicar", "gravar"]
    assert {"duplique", "duplicou"} <= set(conjugated("duplicar", "pt")) and not conjugated("plano", "pt")


def test_an_entry_for_the_very_form_wins():
    assert Glossary({"glass": "Glas", "glasses": "Brille"}).find("glasses", "en")[0][2:4] == ("Brille", None)


def test_the_forms_that_a_model_chooses_from():
    assert {"Vorgänge", "Vorgang"} <= set(forms("Vorgang", "de")) and "botões" in forms("botão", "pt")
