"""LibreTranslate's and DeepL's protocols, through their real clients."""

import gzip
import json
from urllib.parse import urlparse

import deep_translator
import deepl
import pytest
from helpers import SENTENCES
from libretranslatepy import LibreTranslateAPI
from lxml import etree
from office_files import word_parts, zipped

GERMAN = "Warum ist die Bücherei am Montag geschlossen?"
FRENCH = "Pourquoi la bibliothèque est-elle fermée le lundi ?"
FILES = {
    "a.txt": "Good morning.\r\n\r\nSee you soon.".encode("utf-16"),
    "a.html": b"<p>Good <b>morning</b>.</p>",
    "a.md": b"# Welcome\n\nRead the [manual](a.md).\n",
    "a.po": b'msgid "Open the %s file"\nmsgstr ""\n',
    "a.json": b'{"key": "Hello, {name}!"}',
    "a.xlf": b'<xliff version="1.2"><file><body><trans-unit id="1"><source>Yes.</source></trans-unit>'
    b"</body></file></xliff>",
    "a.srt": b"1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n",
    "a.vtt": b"WEBVTT\n\n00:01.000 --> 00:02.000\nGood morning.\n",
    "a.docx": zipped(word_parts("<w:p><w:r><w:t>Good morning, my dear sister.</w:t></w:r></w:p>")),
    "a.txt.gz": gzip.compress(b"Good morning.\n"),
}


def own(t5, text, **options):
    return t5.translate([text], **options)[0].text


def test_libretranslatepy(server, t5):
    client = LibreTranslateAPI(server.url)
    assert client.translate(SENTENCES[0], "en", "fr") == own(t5, SENTENCES[0], target="fr")
    assert client.translate(SENTENCES[2], "auto", "de") == own(t5, SENTENCES[2])
    assert [client.detect(text)[0]["language"] for text in (SENTENCES[0], GERMAN, FRENCH)] == ["en", "de", "fr"]
    assert client.languages()[:2] == [
        {"code": "en", "name": "English", "targets": ["de", "fr", "ro"]},
        {"code": "de", "name": "German", "targets": ["en", "fr", "ro"]},
    ]


def test_deepls_own_client(server, t5):
    client = deepl.DeepLClient("any", server_url=server.url, send_platform_info=False)
    before = client.get_usage().character.count
    results = client.translate_text(SENTENCES[:2], target_lang="DE")
    assert [(r.text, r.detected_source_lang) for r in results] == [(own(t5, text), "EN") for text in SENTENCES[:2]]
    assert client.get_usage().character.count - before == sum(r.billed_characters for r in results) == 73
    assert client.translate_text(GERMAN, target_lang="EN-GB").detected_source_lang == "DE"
    assert [each.code for each in client.get_source_languages()] == ["EN", "DE"]
    assert {"DE", "FR", "RO", "EN-US"} <= {each.code for each in client.get_target_languages()}
    assert client.list_multilingual_glossaries() == client.list_glossaries() == []
    with pytest.raises(deepl.DeepLException, match="not supported") as raised:
        client.translate_text("Yes.", source_lang="EN", target_lang="JA")
    assert raised.value.http_status_code == 400


def test_deep_translator(server, t5):
    libre = deep_translator.LibreTranslator(source="en", target="de", api_key="any", custom_url=f"{server.url}/")
    other = deep_translator.DeeplTranslator(source="en", target="de", api_key="any")
    other._base_url = f"{server.url}/v2/"  # it has no argument for this
    assert urlparse(libre._base_url).hostname == "127.0.0.1"
    assert libre.translate(SENTENCES[3]) == other.translate(SENTENCES[3]) == own(t5, SENTENCES[3])


def test_parameters_may_come_in_any_way(server, t5):
    texts, languages = ["Thank you, José & Zoë.", ""], {"source": "EN-gb", "target": "de_AT"}
    replies = [
        server.post("/translate", json={"q": texts} | languages),
        server.post("/translate", data={"q": texts} | languages),
        server.post("/translate", params={"q": texts} | languages),
        server.post("/translate", data={"q[]": texts}, params=languages),
        server.post("/translate", data=languages, files=[("q", (None, text)) for text in texts]),
        server.post(
            "/translate", content=b"\xef\xbb\xbf" + json.dumps({"q": texts, "api_key": None} | languages).encode()
        ),
    ]
    assert [reply.json()["translatedText"] for reply in replies] == [[own(t5, texts[0]), ""]] * len(replies)


def test_html_alternatives_and_our_extras(server, t5):
    page = "<p>Click <a href='x?a=1&amp;b=2'>here</a> to go on.</p>"
    assert server.translate(page, format="html").json()["translatedText"] == own(t5, page, format="html")
    reply = server.translate(f"{SENTENCES[2]}\n{SENTENCES[3]}", alternatives=3).json()
    assert len({reply["translatedText"], *reply["alternatives"]}) == 4
    assert all(text.count("\n") == 1 for text in reply["alternatives"])
    reply = server.translate("The dog is sleeping.", glossary={"dog": "Wauwau"}, links=True).json()
    assert reply["translatedText"].split()[1] == "Wauwau" and [1, 1] in reply["sentences"][0]["links"]
    looping = "Yes.\n" + "ha " * 12
    expected = [vars(warning) for warning in t5.translate([looping])[0].warnings]
    assert expected and server.translate(looping).json()["warnings"] == expected


def test_each_text_of_a_list_is_detected_by_itself(server, t5):
    reply = server.translate([SENTENCES[0], GERMAN, "OK", "42"], source="auto").json()
    assert [each["language"] for each in reply["detectedLanguage"]] == ["en", "de", "en", "en"]
    assert reply["translatedText"][:2] == [own(t5, SENTENCES[0]), GERMAN]
    assert [len(warnings) for warnings in reply["warnings"]] == [0, 1, 0, 0]
    assert "French" in server.translate(FRENCH, source="auto").json()["error"]


@pytest.mark.parametrize("source", ["en", "auto"])
@pytest.mark.parametrize("name", FILES)
def test_a_file_comes_back_as_the_library_writes_it(server, t5, tmp_path, name, source):
    (tmp_path / name).write_bytes(FILES[name])
    t5.translate_file(tmp_path / name, tmp_path / "out")
    file = server.get(server.upload(name, FILES[name], source=source).json()["translatedFileUrl"])
    assert file.content == (tmp_path / "out").read_bytes() != FILES[name]
    assert file.headers["content-disposition"].startswith('attachment; filename="a.de.')


def test_deepls_xml(server):
    text = (
        '<doc><title>Good morning</title><p>Send <x id="7"></x> to <b>my sister</b> &amp; <k>the house</k>.</p></doc>'
    )
    written = server.deepl(text, tag_handling="xml", ignore_tags=["x", "k"]).json()["translations"][0]["text"]
    tree = etree.fromstring(written)
    assert (tree.findtext("title"), tree.findtext("p/k")) == ("Guten Morgen", "the house")
    assert "Schwester" in tree.findtext("p/b") and '<x id="7"></x>' in written
    page = server.deepl("<p>I like <keep>the house</keep>.</p>", tag_handling="html", ignore_tags="a,keep").json()
    assert page["translations"][0]["text"].startswith("<p>Ich") and "<keep>the house</keep>" in str(page)


def test_deepls_split_sentences(server):
    text = "Good morning. The dog is\nsleeping.\n"
    replies = [server.deepl(text, split_sentences=how, links=True).json() for how in ("1", "nonewlines", 0)]
    assert [[each["source"] for each in reply["translations"][0]["sentences"]] for reply in replies] == [
        ["Good morning.", "The dog is", "sleeping."],
        ["Good morning.", "The dog is sleeping."],
        ["Good morning. The dog is sleeping."],
    ]


def test_deepls_newer_list_of_languages(server):
    listed = {each["lang"]: each for each in server.get("/v3/languages?resource=translate_text").json()}
    usable = {code: (listed[code]["usable_as_source"], listed[code]["usable_as_target"]) for code in ("en", "fr")}
    assert usable == {"en": (True, True), "fr": (False, True)}


@pytest.mark.parametrize(
    ("send", "field", "word"),
    [
        (lambda s: s.post("/translate", json={"target": "de"}), "error", "missing q"),
        (lambda s: s.post("/translate", content=b'{"q": "\\ud800", "target": "de"}'), "error", "JSON"),
        (lambda s: s.post("/translate", content=b'{"q": ' + b"[" * 9999), "error", "JSON"),
        (lambda s: s.post("/translate", content=b"q=caf%E9&target=de"), "error", "UTF-8"),
        (
            lambda s: s.post("/translate", content=b"--", headers={"content-type": "multipart/form-data"}),
            "error",
            "form",
        ),
        (lambda s: s.translate(["a", 5]), "error", "q"),
        (lambda s: s.translate("a\0b"), "error", "NUL"),
        (lambda s: s.translate("Yes.", target="ja"), "error", "en to de, fr, ro"),
        (lambda s: s.translate("Yes.", target="../model"), "error", "language code"),
        (lambda s: s.translate("Yes.", glossary="terms.csv"), "error", "glossary"),
        (lambda s: s.translate("Yes.", glossary={"Yes": " "}), "error", "glossary"),
        (lambda s: s.upload("a.docx", b"PK"), "error", ".docx"),
        (lambda s: s.upload("a.json", b'{\n"a": }'), "error", "a.json, line 2"),
        (lambda s: s.upload("a.txt", gzip.compress(b"a" * 4 * 10**7)), "error", "larger"),
        (lambda s: s.upload("a.txt", gzip.compress(gzip.compress(b"a"))), "error", "twice"),
        (lambda s: s.upload("a.txt", b"a\n" * 100_001), "error", "100,000"),
        (lambda s: s.post("/v2/translate", json={"text": ["a"]}), "message", "target_lang"),
        (lambda s: s.deepl("<a>Yes.", tag_handling="xml"), "message", "never closed"),
        (lambda s: s.deepl("Yes.", formality="more"), "message", "formality"),
        (lambda s: s.deepl("Yes.", glossary_id="x", source_lang=None), "message", "source_lang"),
    ],
)
def test_bad_input_is_a_400_in_the_protocols_own_shape(server, send, field, word):
    reply = send(server)
    assert (reply.status_code, list(reply.json())) == (400, [field]) and word in reply.json()[field]


def test_cdata_is_translated_and_only_xmls_references_are_read(server):
    text = "<item><d><![CDATA[<b>Good morning</b>]]></d><u>See https://example.org/?a&copy=1 now.</u></item>"
    written = server.deepl(text, tag_handling="xml").json()["translations"][0]["text"]
    tree = etree.fromstring(written)
    assert tree.findtext("d") == "<b>Guten Morgen</b>" and "?a&copy=1" in tree.findtext("u")


@pytest.mark.parametrize("charset", ["undefined", "idna", "unicode_escape", "hex"])
def test_a_codec_that_is_no_charset_is_passed_over_as_a_browser_does(server, charset):
    reply = server.upload("a.html", f'<meta charset="{charset}"><p>Size</p>'.encode())
    assert "Größe".encode() in server.get(reply.json()["translatedFileUrl"]).content


def test_a_loan_word_does_not_fail_a_short_text(server):
    reply = server.translate(["Café menu", "Good morning."], source="auto").json()
    assert [each["language"] for each in reply["detectedLanguage"]] == ["en", "en"]
    assert "French" in reply["warnings"][0][-1]["message"] and not reply["warnings"][1]


def test_detection_leaves_out_what_is_marked_as_another_language(server):
    kept = f'<div lang="de">{GERMAN} {GERMAN}</div>'
    reply = server.translate(kept + "<p>The house is red.</p>", source="auto", target="fr", format="html").json()
    assert reply["translatedText"] == kept + "<p>La maison est rouge.</p>"
    client = deepl.DeepLClient("any", server_url=server.url, send_platform_info=False)
    result = client.translate_text(kept + "<p>The house is red.</p>", target_lang="FR", tag_handling="html")
    assert (result.detected_source_lang, result.text) == ("EN", reply["translatedText"])


def test_a_list_is_detected_as_a_whole(server):
    texts = [GERMAN, "Wir kommen morgen wieder, wenn sie geöffnet ist.", SENTENCES[0], "42"]
    for reply in (server.post("/detect", json={"q": texts}), server.post("/detect", data={"q": texts})):
        assert [each["language"] for each in reply.json()] == ["de", "en"]
    assert server.post("/detect", json={"q": []}).status_code == 400
