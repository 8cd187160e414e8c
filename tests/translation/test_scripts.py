"""Other scripts, with stand-ins for models."""

import re

import numpy as np
import pytest
from stand_in import StandIn, marked, through

from heedful.core.language_rules import rules_of
from heedful.core.languages import Pair, fitting_pairs
from heedful.decoding.runner import run
from heedful.text import checks, scripts
from heedful.text.glossary import Glossary
from heedful.text.loops import loop_in
from heedful.text.numbers import changed_numbers
from heedful.text.parts import Segment
from heedful.text.sentences import sentence_spans
from heedful.translation.leg import Attempt
from heedful.translation.pipeline.segment import translate_segment
from heedful.translation.routing import Route


class Phrasebook(StandIn):
    """Translates each phrase that it has by itself, and attends to just that phrase."""

    def __init__(self, book, target, longest=1000):
        self.book, self.target_rules, self.longest = book, rules_of(target), longest

    def knows(self, character):
        return True

    writes = knows

    def load(self, text):
        return len(text) / self.longest

    def _attempt(self, text):
        found = list(re.finditer("|".join([*map(re.escape, self.book), r"X\d"]), text))
        pieces = [self.book.get(match[0], match[0]) for match in found]
        origins = [match for match, piece in zip(found, pieces, strict=True) for _ in piece]

        def weigh(source, target):
            rows = np.array([[a < origins[n].end() and b > origins[n].start() for a, b in source] for n, _ in target])
            return rows.astype(np.float32)

        return Attempt("".join(pieces), -1.0, len(pieces), False, weigh)


def route(source, target, book, glossary=None, **options):
    return Route([Phrasebook(book, target, **options)], source, target, Glossary(glossary or {}), links=True)


CHINESE = {"I": "我", "like": "喜欢", "cats": "猫咪", ".": "。"}
ENGLISH = {"我": "I ", "喜欢": "like ", "猫咪": "cats", "和": " and ", "。": "."}
THAI = {"I": "ฉัน", "like": "ชอบ", "cats": "แมวน้อย"}


@pytest.mark.parametrize(
    ("way", "text", "expected"),
    [
        (route("en", "zh", CHINESE), "I like cats. I like %s.", "我喜欢猫咪。我喜欢%s。"),
        (route("en", "zh", CHINESE | {".": "."}), "I like cats. I like cats:", "我喜欢猫咪。我喜欢猫咪："),
        (route("en", "zh", CHINESE | {"cats": "猫咪。"}), "I like cats", "我喜欢猫咪"),
        (route("en", "zh", CHINESE), "I like <b>cats</b>. <i>I</i> like.", "我喜欢<b>猫咪</b>。<i>我</i>喜欢。"),
        (route("en", "th", THAI), "I <b>like</b> cats. I like cats.", "ฉัน<b>ชอบ</b>แมวน้อย ฉันชอบแมวน้อย"),
        (route("zh", "en", ENGLISH), "我喜欢猫咪。我<b>喜欢</b>猫咪。", "I like cats. I <b>like</b> cats."),
        (
            route("zh", "en", ENGLISH),
            "我喜欢%s和read_file和https://a.org/猫。",
            "I like %s and read_file and https://a.org/猫.",
        ),
        (route("th", "en", {"ฉัน": "I ", "ชอบ": "agree."}), "ฉันชอบ", "I agree."),
    ],
)
def test_spaces_stops_spans_and_tags(way, text, expected):
    assert through(way, text)[0] == expected


def test_a_term_is_found_and_kept_inside_unspaced_text():
    assert through(route("en", "zh", CHINESE | {"小猫": "小猫"}, {"cats": "小猫"}), "I like cats.") == (
        "我喜欢小猫。",
        [],
    )
    assert (
        through(route("zh", "en", ENGLISH | {"kittens": "kittens"}, {"猫咪": "kittens"}), "我喜欢猫咪。")[0]
        == "I like kittens."
    )


def test_the_marks_between_clauses_suit_the_target():
    assert through(route("en", "ja", {"I like cats": "猫が好き"}, longest=32), "I like cats, " * 3 + "I like cats")[
        0
    ] == "、".join(["猫が好き"] * 4)
    assert through(route("zh", "en", ENGLISH, longest=15), "，".join(["我喜欢猫咪"] * 4))[0] == ", ".join(
        ["I like cats"] * 4
    )


def test_links_count_characters_unless_the_text_is_segmented():
    done = run(translate_segment(Segment(("I like cats",)), route("en", "zh", CHINESE)))
    assert done.sentences[0].links == [(0, 0), (1, 1), (1, 2), (2, 3), (2, 4)]
    assert scripts.link_words("我 喜欢 猫咪 。") == ["我", "喜欢", "猫咪", "。"]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("zh", ["他说：“走吧。”", "版本3.5很好！"]),
        ("ja", ["「行こう。」と彼は言った。", "はい。"]),
        ("th", ["เขาเกิดปี ค.ศ. 1990 ครับ ", "คุณชอบไหม? ", "ชอบ"]),
    ],
)
def test_sentences(language, sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text, language)] == sentences


@pytest.mark.parametrize("text", ["हिन्दी का की के किताबें", "தமிழ் மொழி அழகு", "كَتَبَ الوَلَدُ دَرْسًا", "می\u200cخواهم بروم خانه"])
def test_a_word_keeps_its_marks(text):
    assert scripts.words_of(text) == text.split()
    assert not loop_in("a b", text) and loop_in("a b", f"{text} " * 4)
    assert checks.is_untranslated(text, text)


def test_checks_see_into_unspaced_text():
    whole, source = (
        "我们今天下午去公园散步然后回家吃晚饭",
        "we walk in the park this afternoon and then go home to dine",
    )
    assert loop_in(source, "我们去公园去公园去公园") and not loop_in(source, "谢谢，我们看看吧")
    assert checks.is_untranslated(whole, whole) and not checks.is_untranslated("東京", "東京")
    book = dict(
        zip(
            re.findall("..", whole),
            ["we ", "today ", "afternoon ", "go ", "stroll ", "later ", "back ", "home ", "dine"],
            strict=True,
        )
    )
    assert through(route("zh", "en", book), whole)[1] == []
    assert through(route("zh", "en", dict([*book.items()][:4])), whole)[1] == ["omission"]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("1,234.5 kg", "١٬٢٣٤٫٥ كغ", True),
        ("in 2024", "२०२४ में", True),
        ("in 2024", "在２０２４年", True),
        ("in 2024", "在2025年", False),
        ("35,000 people", "有3.5万人", True),
        ("35,000 people", "3万5000人", True),
        ("35,000 people", "三万五千人", True),
        ("35,000 people", "有35万人", False),
        ("2.5 million", "250万", True),
        ("2.5 million", "260万", False),
        ("1.23 billion", "12億3000万", True),
        ("in 2020", "พ.ศ. 2563", True),
    ],
)
def test_numbers_in_both_directions(first, second, is_same):
    assert (not changed_numbers(first, second)) == (not changed_numbers(second, first)) == is_same


@pytest.mark.parametrize(
    ("source", "target", "page", "expected"),
    [
        ("en", "ar", '<html lang="en"><p>a</p>', '<html dir="rtl" lang="ar"><p>«a»</p>'),
        ("en", "he", "<html dir=ltr><p>a</p>", '<html dir="rtl"><p>«a»</p>'),
        ("ar", "en", '<html dir="rtl"><p>a</p>', '<html dir="ltr"><p>«a»</p>'),
        ("en", "fa", "<div><div>a</div></div><pre>b</pre>", '<div dir="rtl"><div>«a»</div></div><pre>b</pre>'),
        ("en", "az-Arab", "<b>a</b>", '«<b dir="rtl">a</b>»'),
        ("en", "ar", "<b>a</b> b", "«<b>a</b> b»"),
        ("en", "de", '<p dir="rtl">a</p>', '<p dir="rtl">«a»</p>'),
    ],
)
def test_direction(source, target, page, expected):
    assert marked(page, "html", source, target) == expected


@pytest.mark.parametrize(
    ("asked", "known", "as_source", "as_target"),
    [
        ("zh", "zh-Hant zh-Hans", "zh-Hans", "zh-Hans"),
        ("zh-CN", "zh-Hant zh", "zh", "zh"),
        ("zh-HK", "zh-Hant zh-Hans", "zh-Hant", "zh-Hant"),
        ("zh-TW", "zh-Hans", "zh-Hans", ""),
        ("zh_hant", "zh", "zh", ""),
        ("no", "nb nn", "nb", "nb"),
        ("nn", "nb", "nb", ""),
        ("pt-PT", "pt-BR pt", "pt", "pt"),
        ("pt", "pt-BR pt-PT", "pt-BR", "pt-BR"),
        ("iw", "he", "he", "he"),
        ("sr-Latn", "sr", "sr", ""),
        ("sr", "srp_Latn srp_Cyrl", "srp_Cyrl", "srp_Cyrl"),
    ],
)
def test_varieties(asked, known, as_source, as_target):
    pairs = [Pair(source=code, target=code) for code in known.split()]
    assert [pair.source for pair in fitting_pairs(pairs, asked, None)] == as_source.split()
    assert [pair.target for pair in fitting_pairs(pairs, None, asked)] == as_target.split()
