"""Text that breaks bare models: with t5-small, and with stand-ins that misbehave."""

import json
import random
import re
from collections import Counter

import pytest
from helpers import assert_refused, heedful
from lxml import etree
from stand_in import StandIn, foreign, through, unruly

from heedful import HeedfulError
from heedful.formats.corpora.glossary import read_glossary
from heedful.text.glossary import Glossary
from heedful.text.masking import mask
from heedful.text.numbers import changed_numbers

SPANS = [
    *["%1$s", "%(name)s", "%.2f", "{count}", "{0:>4}", "{{ user.name }}", "${HOME}", "$PATH", "{n, number, percent}"],
    *["https://example.org/a_(b)?c=d&e", "ops@example.org", "/etc/hosts", r"C:\Temp\log.txt", "docs/index.md"],
    *[r"C:\Program Files\App\x.exe", "{first name}", "%<count>d", "%#@files@", "%L1", "$t(a.b)", "example.com/a?q=1"],
    *["`ls -l`", "--dry-run", "max_size", "👩🏽‍🍳", "🇫🇷", "Kraków"],
]
WORDS = ["the", "red", "door", "opens", "slowly", "and", "then", "closes,", "now.", "Later", "X1"]


@pytest.mark.parametrize(
    ("text", "target", "keeps"),
    [
        (
            "Room 1 is free. Room 2 is dark. Dr. Lee has room 3. Room 4 has a window.",
            "de",
            ["1", "2", "Dr. Lee", "Fenster"],
        ),
        ("  Good morning.\t Thank you.  ", "de", ["  Guten Morgen.\t ", ".  "]),
        ("DO NOT OPEN THE WINDOW", "de", ["FENSTER", "NICHT"]),
        ("OPEN FILE", "de", ["DATEI"]),
        ("It is 10\xa0km to <your home town>.", "de", ["10\xa0km", "Heimat"]),
        ("close the window after work", "de", ["Fenster"]),
        ("The UN and NATO met.", "de", ["NATO", "und"]),
        ("%(user)s sent %(count)d messages to {room}.", "de", ["%(user)s", "%(count)d", "{room}", "Nachrichten"]),
        ("Write to ops@example.org or see https://example.org/blue-car.", "fr", ["ops@example.org", "/blue-car."]),
        ("Get 30% off today.", "de", ["30", "heute"]),
        ("🎉 The party 🇫🇷 starts soon 🎈", "de", ["🎉 ", "🇫🇷", " 🎈", "bald"]),
        ("The flat in Århus has 50 m² of space.", "de", ["Århus", "m²", "Wohnung"]),
        ("The doctors in Egypt need oil.", "de", ["Ärzte", "Ägypten", "Öl"]),
        ("Before the war, he was a teacher.", "ro", ["Înainte"]),
        ("My sister loves Christmas.", "fr", ["Noël"]),
        (
            "You have {n, plural, one {# new message} other {# new messages}}.",
            "de",
            ["{n, plural, one {# neue", "} other {# "],
        ),
        ("Press <b>Save</b> to keep the file.", "de", ["<b>", "</b>", "Datei"]),
    ],
)
def test_real_text(t5, text, target, keeps):
    (result,) = t5.translate([text], target=target)
    assert all(keep in result.text for keep in keeps) and "⁇" not in result.text, result.text


@pytest.mark.parametrize("text", ["", " \t", "---", "42", "3.5 %", "🙂", "{name}", "https://example.org", "%s: %d"])
def test_nothing_to_translate_comes_back_as_it_is(t5, text):
    (result,) = t5.translate([text])
    assert (result.text, result.sentences, result.warnings) == (text, [], [])


def test_a_sentence_in_letters_that_the_model_lacks_is_a_warning(t5):
    results = t5.translate(["Это русский текст о погоде.", "你好，世界", "She lives in 北京 now."])
    kinds = [[each.kind for each in result.warnings] for result in results]
    assert kinds == [["untranslated", "wrong_language"], ["untranslated", "wrong_language"], []]


def test_a_sentence_past_the_models_limit_keeps_all_its_clauses(t5):
    text = "The kit holds " + ", ".join(f"a screw {n} for the front panel" for n in range(201, 281)) + "."
    assert re.findall(r"\d+", t5.translate([text])[0].text) == [str(n) for n in range(201, 281)]


def test_real_repetition_and_other_separators_are_no_warning(t5):
    assert [result.warnings for result in t5.translate(["Yes, yes, yes!", "It cost 1,250,400 euros."])] == [[], []]


def test_tags_follow_their_words(t5):
    (result,) = t5.translate(['<p>I have <b>bought</b> a <a href="/c">red <i>car</i></a>.</p>'], format="html")
    assert result.text == '<p>Ich habe ein <a href="/c">rotes <i>Auto</i></a> <b>gekauft</b>.</p>'


def test_a_glossary_term_stands_once_in_a_fluent_sentence(t5):
    glossary = {"screen": "Bildschirm", "home screen": "Startseite", "Acme": "Ökomat"}
    texts = ["Go back to the home screen and wait.", "Acme is a good company.", "TOUCH THE SCREEN NOW"]
    first, second, third = (result.text for result in t5.translate(texts, glossary=glossary))
    assert first.count("Startseite") == 1 and "Bildschirm" not in first and "warten" in first
    assert second.startswith("Ökomat ist") and "BILDSCHIRM" in third


def test_glossary_matching():
    glossary = Glossary({"cat": "chat", "cat flap": "chatière", "IT": "informatique"})
    assert [term.target for term in glossary.find("Cat flap: it locates a CAT, IT says")] == [
        "Chatière",
        "CHAT",
        "informatique",
    ]


def test_a_glossary_file_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text('German;English;Note\r\n"Riemen; breit";wide belt;x\r\n;;\r\nTür;door;\r\n', encoding="utf-8-sig")
    assert read_glossary(path, "en", "de") == {"wide belt": "Riemen; breit", "door": "Tür"}
    path.write_text("door,Tür\ndoor,Tor\n")
    with pytest.raises(HeedfulError, match="door is both Tür and Tor"):
        read_glossary(path, "en", "de")


@pytest.mark.parametrize("span", SPANS)
def test_a_span_is_hidden_whole(span):
    masked = mask((f"Use {span}, please.",), str.isascii)
    assert masked.text == "Use \ufffc, please." and "".join(masked.items[4].parts) == span


@pytest.mark.parametrize("text", ["Save 20% on and/or 5 km/h, e.g. at 3.50 in the U.S.", "It costs $5 - or <none>."])
def test_ordinary_text_is_not_hidden(text):
    assert mask((text,), str.isascii).text == text


def test_spans_survive_a_model_that_drops_doubles_and_reorders():
    for seed in range(300):
        choose = random.Random(seed)
        spans = [*choose.sample(SPANS, 4), "%s", "%d"]
        text = " ".join(word for span in spans for word in [*choose.choices(WORDS, k=choose.randint(1, 5)), span])
        written, _ = through(unruly(seed, glossary={"door": "Pforte"}), text)
        assert all(written.count(span) == text.count(span) for span in spans), (text, written)
        assert written.index("%s") < written.index("%d") and "\ufffc" not in written
        assert written.count("Pforte") == text.count("door") and not re.search(r"[YZ]\d", written)


def markup(choose, tags, depth=0):
    pieces = []
    for _ in range(choose.randint(1, 4)):
        opening, closing = choose.choice(tags)
        inside = (
            markup(choose, [tag for tag in tags if tag[0] != opening], depth + 1) if closing and depth < 2 else "it"
        )
        pieces += [*choose.choices(WORDS, k=choose.randint(1, 3)), opening + inside + closing if closing else opening]
    return " ".join([*pieces, "ok"])


@pytest.mark.parametrize(
    ("kind", "frame", "tags"),
    [
        (
            "html",
            "<p>{}</p>",
            [("<b>", "</b>"), ('<a href="x">', "</a>"), ("<i>", "</i>"), ("<img/>", ""), ("<br/>", "")],
        ),
        (
            "xliff",
            '<xliff><file source-language="en"><trans-unit><source>{}</source></trans-unit></file></xliff>',
            [
                ('<g id="1">', "</g>"),
                ('<mrk mtype="x">', "</mrk>"),
                ('<bx id="2"/>', '<ex id="2"/>'),
                ("<ph>a</ph>", ""),
            ],
        ),
    ],
)
def test_tags_survive_once_each_and_the_output_parses(kind, frame, tags):
    for seed in range(200):
        inside = markup(random.Random(seed), tags)
        written = through(unruly(seed), frame.format(inside), kind)
        root = etree.fromstring(written)
        root = root if kind == "html" else root.find(".//target")
        assert Counter(e.tag for e in root.iterdescendants()) == Counter(re.findall(r"<(\w+)", inside)), written


def backwards(words):
    return [(foreign(word), n) for n, word in reversed(list(enumerate(words)))]


def test_unnumbered_placeholders_keep_their_order_or_are_renumbered():
    assert through(StandIn(backwards), "%s has %d", may_renumber=True) == ("%2$d haso %1$s", [])
    assert through(StandIn(backwards), "%s has %d") == ("%s haso %d", ["fallback"])


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        (
            "html",
            "{n, plural, one {<b>one</b> cat} other {<img> cats}}",
            "{n, plural, one {<b>oneo</b> cato} other {<img> catso}}",
        ),
        ("html", "Use H<sub>2</sub>O, see<sup>1</sup> it", "Useo H<sub>2</sub>O, seeo<sup>1</sup> ito"),
        ("html", "{% if a > b %} Go to http://a.org/?b&copy=3", "{% if a > b %} Goo too http://a.org/?b&copy=3"),
        ("text", "Hi:    1\nHi:    2\n", None),
        ("lines", "Hi 2%s and %1%2", "Hio 2%s ando %1%2"),
        (
            "po",
            'msgid "<b>_Hi</b>"\nmsgstr ""\nmsgid "_Hi"\nmsgstr ""\nmsgid "Hi max_size"\nmsgstr ""',
            '"<b>_Hio</b>"*"Hio max_size"',
        ),
    ],
)
def test_markup_that_is_easily_damaged(kind, text, expected):
    written = through(StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)]), text, kind)
    if kind == "po":
        assert all(string in written for string in expected.split("*"))
    else:
        assert (written[0] if kind == "lines" else written) == (expected or text.replace("Hi", "Hio"))


def test_a_dropped_span_goes_between_its_neighbours_with_a_warning():
    model = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words) if word[1:] != "1"])
    assert through(model, "Open the {file} right now") == ("Openo theo {file} righto nowo", ["fallback"])


@pytest.mark.parametrize(
    ("write", "text", "kind", "expected"),
    [
        (lambda words: [("halb", 0)] * 40, "semi", "loop", "halb"),
        (lambda words: [("la" * 30, 0)], "sing", "loop", "la"),
        (lambda words: [(w, n) for n, w in enumerate(words)], "The door is open", "untranslated", "The door is open"),
        (lambda words: [("Platzo", 0), ("71", 1)], "Seat 17", "number", "Platzo 71"),
        (
            lambda words: [("Dieo", 0), ("Tuer", 1)],
            "The door that we painted last week is open",
            "omission",
            "Dieo Tuer",
        ),
    ],
)
def test_a_fault_that_no_retry_cures_is_a_typed_warning(write, text, kind, expected):
    assert through(StandIn(write), text) == (expected, [kind])


def test_a_retry_cures_what_it_can():
    answers = iter(["71", "71", "17", "71", "71", "71", "71"])
    assert through(StandIn(lambda words: [("Platzo", 0), (next(answers), 1)]), "Seat 17") == ("Platzo 17", [])


@pytest.mark.parametrize(
    ("source", "target", "changed"),
    [
        ("1,234.5 at 5 p.m.", "1 234,5 à 17 h", []),
        ("2 cats", "zwei Katzen", []),
        ("1st floor", "Primeiro andar", []),
        ("She is 12.", "Sie ist zwölf.", []),
        ("Icon 16x16", "Ícone", ["16"]),
        ("Icon 16x16", "Ícone 16 × 16", []),
        ("Layer 2", "Camada", ["2"]),
        ("7,700,331", "7.700.311", ["7,700,331"]),
    ],
)
def test_numbers(source, target, changed):
    assert changed_numbers(source, target) == changed


def test_warnings_have_their_place_and_are_counted(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("<h1>Yes</h1>\n\n<p>The committee will publish its long report after the summer.</p>\n")
    done = heedful("translate", "--to", "de", "-i", page, "--max-length", "4", "--json", "--strict")
    warnings = json.loads(done.stdout)["warnings"]
    assert done.returncode == 1 and {"kind": "length_limit", "line": 3}.items() <= warnings[0].items()
    assert f"{page}, line 3" in done.stderr and done.stderr.splitlines()[-1].startswith(
        f"heedful: {len(warnings)} warning"
    )
    assert_refused(heedful("translate", "--to", "de", "--raw", "-i", page), "--raw", status=2)


def test_in_a_script_without_spaces_only_the_unknown_character_is_hidden():
    assert mask(("我喜欢猫。",), lambda character: character != "猫").text == "我喜欢\ufffc。"
