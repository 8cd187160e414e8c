import pytest

from heedful.formats.registry import sample_text, stated_languages
from heedful.text.detection import detect, other_language, relatives, same_language

SENTENCES = {
    "de": "Das Haus ist sehr groß.",
    "pt": "Bom dia, como vai você?",
    "en": "The house is very big, and we like it.",
    "nb": "Jeg vet ikke hva du snakker om, men det høres veldig spennende ut.",
    "he": "הבית הזה גדול מאוד.",
    "ru": "Этот дом очень большой, и он нам нравится.",
    "zh-Hans": "这是一个测试。",
    "zh-Hant": "這是一個測試。",
    "ja": "この家はとても大きいです。",
    "th": "บ้านหลังนี้ใหญ่มาก",
}


@pytest.mark.parametrize(("language", "text"), SENTENCES.items())
def test_a_short_sentence_is_found_whatever_code_stands_in_it(language, text):
    noisy = f"{text} https://example.org/the/best/way/to/read/all/of/the/news {{number_of_new_messages}}\x00\x85\ud800"
    assert detect(text) == detect(noisy) == language
    assert other_language(text, language) is None
    assert other_language(text, "fi") == language


@pytest.mark.parametrize("text", ["", "Cancel", "Log out", "Save As…", "Angela Merkel", "x = f(y)", "42", "Δt", "%s"])
def test_labels_and_names_are_in_no_foreign_language(text):
    assert detect(text) in (None, "en")
    assert other_language(text, "en") is other_language(text, "de") is None


def test_no_alarm_for_a_relative_an_unknown_source_or_words_that_english_shares():
    assert other_language(SENTENCES["nb"], "nn") is other_language(SENTENCES["de"], "gsw") is None
    assert other_language("Mise en forme du document", "fr") is None
    assert same_language("sr-Latn", "hr") and same_language("no", "nn") and not same_language("da", "nb")
    assert (relatives("ms"), relatives("de")) == (["id"], [])


@pytest.mark.parametrize(
    ("kind", "content", "stated"),
    [
        ("html", "<!-- <html lang=fr> --><HTML class=a LANG='pt-BR'><p lang=de>Oi", ("pt-BR", None)),
        ("html", '<html lang="{{ lang }}"><p lang="de">Hallo', (None, None)),
        ("json", '{"@@locale": "zh_Hant", "a": "b"}', ("zh-Hant", None)),
        ("po", 'msgid ""\nmsgstr "Language: sr_RS@latin\\nX-Source-Language: de\\n"', ("de", "sr-RS")),
        ("po", 'msgid ""\nmsgstr "Language: LANGUAGE\\n"', (None, None)),
        ("xliff", '<xliff><file source-language="de" target-language="fr"/></xliff>', ("de", "fr")),
        ("xliff", '<xliff srcLang="ja"><file/></xliff>', ("ja", None)),
        ("vtt", "WEBVTT\r\nLanguage: es\r\n\r\n00:01.000 --> 00:02.000\r\nHola", ("es", None)),
        ("vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nLanguage: es", (None, None)),
        ("markdown", "Language: es", (None, None)),
    ],
)
def test_the_languages_that_a_file_states(kind, content, stated):
    assert stated_languages(content, kind, "a") == stated_languages(content.encode("utf-8-sig"), kind, "a") == stated


def test_a_sample_holds_only_the_files_own_prose():
    assert sample_text('<script>var a</script><p lang="en">Yes</p><p>Guten Tag</p>', "html", "a") == "Guten Tag"
    assert len(sample_text("Guten Tag, wie geht es?\n" * 1000, "lines", "a")) == 4000
