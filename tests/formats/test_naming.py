"""What extensions and encodings say, and what is converted."""

from pathlib import Path

import pytest
from babel import Locale

from heedful import HeedfulError, Translator
from heedful.formats import registry, storage
from heedful.formats.charsets import named_encoding
from heedful.formats.naming import conversion, input_format
from heedful.formats.registry import EXTENSIONS, open_document
from heedful.formats.unsupported import UNSUPPORTED
from heedful.text.parts import as_string


@pytest.mark.parametrize("name", ["a.RTF", "a.jsonl.gz", "a.tex", "a.png", "a.txt.xz", "a.py", "a.sgm"])
def test_a_structured_file_is_never_taken_for_lines(name):
    with pytest.raises(HeedfulError, match=f"{name}.*not supported"):
        input_format(Path(name), "en")


def test_a_corpus_named_by_its_language_stays_lines():
    clashes = {code for code in Locale("en").languages if f".{code}" in UNSUPPORTED}
    assert {code for code in clashes if len(code) == 2} <= {"mo", "sh", "ts"}
    for name in ["train.en", "train.pl", "corpus.cs.gz", "dev.deu_Latn", "dev.war", "server.log", "README"]:
        assert input_format(Path(name), None) == "lines"
    for code in [*clashes, "arb"]:
        assert input_format(Path(f"train.{code}"), code) == "lines"
        assert conversion("lines", Path("train.en"), Path(f"train.{code}"), code, is_named=False) == ""


def converted(source, output, kind=None):
    path = source and Path(source)
    return conversion(kind or input_format(path, None), path, Path(output), "de", is_named=bool(kind))


def test_an_outputs_extension_fits_or_is_converted_or_refused():
    for fitting in ["a.htm b.html", "a.pot b.po", "a.md b", "a.en b.txt", "a.srt /dev/stdout", "a.tex b.tex lines"]:
        assert converted(*fitting.split()) == ""
    assert converted(None, "b.csv", "lines") == ""
    assert (converted("a.srt", "b.VTT"), converted(None, "b.srt.gz", "vtt")) == (".vtt", ".srt")
    for source, output in [
        ("a.md", "b.html"),
        ("a.txt", "b.docx"),
        ("a.html", "b.txt"),
        ("a.po", "b.mo"),
        (None, "b.po"),
    ]:
        with pytest.raises(HeedfulError, match=f"{output}: .* cannot be converted"):
            converted(source, output)


def test_a_format_that_is_only_read_is_told_what_to_write(monkeypatch):
    ways = {".md": "documents.prose", ".txt": "documents.prose"}
    row = registry.Format("scan", [".scan"], "absent", storage.UNICODE, conversions=ways, is_only_read=True)
    monkeypatch.setitem(registry.FORMATS, "scan", row)
    monkeypatch.setitem(EXTENSIONS, ".scan", "scan")
    for output, expected in [("b.txt", ".txt"), ("b", ".md")]:
        document = open_document("Text", "scan", "a", "en", "de", converted_to=converted("a.scan", output))
        assert document.converted_to == expected
    with pytest.raises(HeedfulError, match=r"End its name in \.md or \.txt"):
        converted("a.scan", "b.scan")


SRT = "1\n00:00:01,500 --> 01:00:02,000\n<i>Salt</i> & pepper,\n1 < 2.\n\n2\n01:00:09,000 --> 01:00:10,000\nYes.\n\n"
VTT = "WEBVTT\n\n" + SRT.replace(",500", ".500").replace(",000", ".000").replace("&", "&amp;").replace(" < ", " &lt; ")


def recast(content, kind, to):
    document = open_document(content, kind, "a", "en", "de", converted_to=to)
    written = document.write([segment.parts for segment in document.segments])
    return written.content.decode(), [(warning.kind, warning.line) for warning in written.warnings]


def test_srt_and_vtt_convert_to_each_other():
    assert recast(SRT.replace("\n", "\r\n").encode("utf-16"), "srt", ".vtt") == (VTT, [])
    assert recast(VTT, "vtt", ".srt") == (SRT, [])
    rich = (
        "WEBVTT\n\nNOTE by us\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann><i.loud>Hello</i> <c.red>you</c>\n"
    )
    assert recast(rich, "vtt", ".srt") == (
        "1\n00:00:01,000 --> 00:00:02,000\n<i>Hello</i> you\n\n",
        [("conversion", 3)],
    )


@pytest.mark.parametrize(("text", "encoding"), [("Café €", "cp1252"), ("Привет", "koi8-r"), ("表示する", "shift_jis")])
@pytest.mark.parametrize(("kind", "frame"), [("lines", "{}\n"), ("json", '["{}"]'), ("html", "<meta charset=utf-8>{}")])
def test_a_named_encoding_is_read_and_the_error_points_to_it(text, encoding, kind, frame):
    content = frame.format(text).encode(encoding)
    for saved in (content, frame.format(text).encode("utf-8-sig")):
        document = open_document(saved, kind, "a", "", "", encoding=named_encoding(encoding))
        assert [as_string(segment.parts) for segment in document.segments] == [text]
        assert document.write([("ș",)]).content.decode("utf-8-sig") == frame.format("ș")
    with pytest.raises(HeedfulError, match=r"a, line 1: not valid UTF-8.*--encoding"):
        open_document(content, kind, "a", "", "", encoding=named_encoding(None))
    with pytest.raises(HeedfulError, match=r"Save it as UTF-8$"):  # as in the server, which has no such option
        open_document(content, kind, "a", "", "")


@pytest.mark.parametrize("name", ["klingon", "base64", "idna", ""])
def test_what_is_no_encoding_is_refused(name):
    with pytest.raises(HeedfulError, match="is unknown"):
        named_encoding(name)


def test_translate_file_converts_decodes_and_guards(portuguese, tmp_path):
    translator = Translator.load(source="pt", target="en", threads=1)
    (film := tmp_path / "a.srt").write_bytes("1\r00:00:01,000 --> 00:00:02,000\rO pão é bom.\r".encode("cp1252"))
    (terms := tmp_path / "terms").write_text("pão,loaf\n", "utf-8")
    translator.translate_file(film, tmp_path / "a.vtt", encoding="cp1252", glossary=terms)
    assert (tmp_path / "a.vtt").read_text() == "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nThe loaf is good.\n\n"
    for output, words in [(terms, "both the glossary and the output"), (tmp_path / "a.docx", "cannot be converted")]:
        with pytest.raises(HeedfulError, match=words):
            translator.translate_file(film, output, encoding="cp1252", glossary=str(terms))
