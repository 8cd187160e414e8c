"""Text as contracts, slides, mail and PDFs have it, which is not as models were trained on it."""

import pytest
from stand_in import StandIn, foreign, through, unruly

from heedful import Translator
from heedful.text.detection import other_language
from heedful.text.sentences import sentence_spans


def read_by_the_model(text):
    read = []

    def write(words):
        read.append(" ".join(words))
        return [(foreign(word), n) for n, word in enumerate(words)]

    through(StandIn(write), text)
    return sorted(set(read))


def backwards(words):
    return [(foreign(word), n) for n, word in enumerate(words)][::-1]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Two 😀. Either will do.", ["Either will do.", "Two X1."]),
        ("Go to https://example.org. Then log in.", ["Go to X1.", "Then log in."]),
        ("Great job 🎉🎉 Ann is happy :) See you", ["Ann is happy", "Great job", "See you"]),
        ("I ❤️ Paris", ["I X1 Paris"]),
        ("Fast · Simple • Safe", ["Fast", "Safe", "Simple"]),
        ("So m · a is force", ["So m X1 a is force"]),
        ("☐ Yes please ☐ No thanks", ["No thanks", "Yes please"]),
        ("Terms . . . . . . 3", ["Terms"]),
        ("Sign ______ here", ["Sign X1 here"]),
        ("Ask @maria about #launch", ["Ask X1 about X2"]),
        ("(iv) any loss at all;", ["Any loss at all;"]),
        ("I. Scope", ["Scope"]),
        ("See 4.2(a)(ii) and 123.456.789-00 too", ["See X1 and X2 too"]),
        ("The term – if any – is short.", ["The term - if any - is short."]),
        ("ARTICLE IV – SCHEDULE A", ["Article IV", "Schedule A"]),
        ("— No idea — said she.", ["No idea", "Said she."]),
        ("We thank NORTHWIND TRADING LIMITED.", ["We thank NORTHWIND TRADING LIMITED."]),
        ("The ﬁnal ofﬁce", ["The final office"]),
        ("Some disagree² here.¹ It has 9 m² now.", ["It has 9 X1 now.", "Some disagree here."]),
    ],
)
def test_what_the_model_reads(text, read):
    assert read_by_the_model(text) == read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("€5 Gift", "Gifto €5"),
        ("Rent 900 €", "€900 Rento"),
        ("Pay £5 or €1,200 now", "nowo €1,200 oro £5 Payo"),
        ("Try <b>Acme®</b> now", "nowo <b>Acmeo®</b> Tryo"),
        ("Try Acme™", "Acmeo™ Tryo"),
        ("One – two - three", "threeo – twoo - Oneo"),
        ("Some disagree,² sadly", "sadlyo disagreeo,² Someo"),
    ],
)
def test_a_sign_follows_its_number_or_word(text, expected):
    assert through(StandIn(backwards), text) == (expected, [])


@pytest.mark.parametrize(
    ("kind", "mark"), [("markdown", "[^1]"), ("html", "<sup>1</sup>"), ("html", '<a href="#n">1</a>')]
)
def test_a_footnotes_mark_follows_its_word(kind, mark):
    assert through(StandIn(backwards), f"Some disagree{mark} sadly", kind) == f"sadlyo disagreeo{mark} Someo"


def test_a_colon_is_not_doubled():
    model = StandIn(lambda words: [("wie", 0), ("folgt:", 1)])
    assert through(model, "As follows:")[0] == "wie folgt:"


@pytest.mark.parametrize("seed", range(40))
def test_no_sign_is_lost_or_doubled(seed):
    text = ["Pay €5 or 7 € to <b>Acme®</b> for the tools¹ of 2020", "Pay £5 – and ±3 € or €5–€9 now"][seed % 2]
    written, _ = through(unruly(seed), text)
    assert [written.count(sign) for sign in "€£®¹±–$\u2060"] == [text.count(sign) for sign in "€£®¹±–$\u2060"]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["See para. 2, approx. 5 kg incl. VAT. ", "Ask Max. ", "He knows."]),
        ("pt", ["Mora na Av. Paulista, n.º 100, 3.º andar. ", "A Vale Ltda. leu a pág. 5. ", "Fim."]),
    ],
)
def test_an_abbreviation_ends_no_sentence(language, sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text, language)] == sentences


def test_foreign_names_do_not_make_a_sentence_foreign():
    assert other_language("José Müller and Zoë Ångström met Mr. Dvořák in São Paulo.", "en") is None


INTO_PORTUGUESE = {
    "€325m rescue package for hospitals": "de €325",
    "The shares closed at €15.20.": "em €15,20",
    "She won her 7th title.": "7º",
    "See item 2a below.": "2a",
}
INTO_ENGLISH = {
    "ATENÇÃO: não abra a porta.": "ATTENTION:",
    "Às vezes eu falo com Ângela.": "Sometimes",
    "Falei com Ângela ontem.": "Ângela",
    "§ 2º O pagamento vence no 5º dia útil.": "5th",
    "§ 2º A multa é de 10%.": "§ 2º The fine",
    "A água está a 37 ºC.": "ºC",
    "(a) eu não sei o que fazer;": "(a) I ",
    "O CONTRATANTE pagará a multa.": "The CONTRACT",
}


@pytest.mark.parametrize(("source", "target", "expected"), [("en", "pt", INTO_PORTUGUESE), ("pt", "en", INTO_ENGLISH)])
def test_mozillas_models(portuguese, source, target, expected):
    results = Translator.load(source=source, target=target).translate(list(expected), links=True)
    for result, words in zip(results, expected.values(), strict=True):
        assert words in result.text and not result.warnings, result


@pytest.mark.parametrize("name", ["Mary Johnson", "Acme Inc."])
def test_a_bracket_that_the_model_adds_to_a_name_is_removed(name):
    model = StandIn(lambda words: [(word, 0) for word in [*words, "(em", "inglês)."]])
    assert through(model, name)[0] == name


def test_several_added_brackets_are_removed():
    assert through(StandIn(lambda words: [("Footer", 0), ("(a)", 0), ("(a).", 0)]), "Footer.")[0] == "Footer."
