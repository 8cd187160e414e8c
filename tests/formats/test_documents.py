"""Each format through a translator that only marks its segments: « and » are all that may change."""

import shutil
import subprocess

import polib
import pytest
from helpers import assert_refused, heedful
from stand_in import marked

from heedful import HeedfulError
from heedful.formats.registry import open_document
from heedful.translation.leg import Leg

MARKED = {
    "text": """«A title»
=======

  «An indented line.»

- «One item»
- «Another item»

12345
""",
    "html": """<!DOCTYPE html><title>«A page»</title><style>p { color: red }</style>
<meta name=description content="«About us»"><script>let a = "<p>No</p>";</script>
<p class=x>
  «Some <b>bold <I>text</b></I> with <code>a &lt; b</code> and <img src=a.png alt='«A cat»'> in it.»
<p translate=no>Keep <b>this</b><p>«Salt &amp; <span translate="no">Pepper</span><br>too»
<ul><li>«One»<li>«Two <!-- note --> more»</ul><pre>as
  it is</pre><input placeholder="«Name»" value="x"><div class=notranslate>No</div><td>&nbsp;17</td>""",
    "json": '{"b": "«Two \\"words\\"\\n»", "a" : {"x": ["«One»", 1.50, "17"]},\n "@b": {"description": "Kept"}}',
    "srt": """1
00:00:01,000 --> 00:00:02,000 X1:40
{\\an8}<i>«Hello there.»</i>

2
00:00:03,000 --> 00:00:04,000
- «Who is it?»
- «It is <b>me</b>.»

3
00:00:05,000 --> 00:00:06,000
«A sentence that runs,

4
00:00:06,000 --> 00:00:07,000
across two cues.»
""",
    "vtt": """WEBVTT Kept

NOTE Kept too

intro
00:01.000 --> 00:02.000 line:0
<v Ann>«Salt &amp; pepper.»

00:03.000 --> 00:04.000
♪
""",
}


@pytest.mark.parametrize("kind", MARKED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_segment_is_marked_and_nothing_else_changes(kind, newline):
    expected = MARKED[kind].replace("\n", newline)
    text = expected.replace("«", "").replace("»", "")
    assert marked(text, kind) == expected
    document = open_document(text, kind, "doc", "en", "de")
    assert document.render([segment.parts for segment in document.segments]) == text


def test_wrapped_paragraphs_are_one_segment_and_are_wrapped_again():
    text = "  The first line of this paragraph is rather long and\n  Monday follows it on the second.\nAnna\nBerlin\n"
    expected = "  «The first line of this paragraph is rather long\n  and Monday follows it on the second.»\n"
    assert marked(text, "text") == expected + "«Anna»\n«Berlin»\n"


def test_html_gets_the_new_language_and_leaves_other_languages_alone():
    text = '<html lang="en-GB"><p>Say <q lang=fr>oui</q></p>'
    assert marked(text, "html") == '<html lang="de"><p>«Say <q lang=fr>oui</q>»</p>'


@pytest.mark.parametrize("pieces", ["aaaapp", "aaaa", "paaa", "appp"])
def test_attributes_count_towards_the_limit_on_segments(pieces):
    lines = [{"a": '<img alt="a b"><hr>', "p": "<p>x y</p>"}[piece] for piece in pieces]
    assert len(open_document("\n".join(lines[:3]), "html", "page", "en", "de", most_segments=3).segments) == 3
    with pytest.raises(HeedfulError, match="page, line 4: more than 3 pieces"):
        open_document("\n".join(lines), "html", "page", "en", "de", most_segments=3)


def test_xliff_1_2():
    def file(language, *targets, state=""):
        return f"""<?xml version="1.0"?><x:xliff xmlns:x="urn:x"><x:file source-language="en"{language}><x:body>
  <x:trans-unit id="1">
    <x:source>A <x:g id="1">cat</x:g> &amp; <x:ph id="2">&lt;br></x:ph></x:source>{targets[0]}
  </x:trans-unit>
  <x:trans-unit id="2"><x:source>Dog</x:source>{targets[1]}</x:trans-unit>
  <x:trans-unit id="3"><x:source>Done</x:source><x:target>Fertig</x:target></x:trans-unit>
  <x:group translate="no"><x:trans-unit id="4"><x:source>Code</x:source></x:trans-unit></x:group>
  <x:trans-unit id="5"><x:source>Yes. No.</x:source>
    <x:seg-source><x:mrk mtype="seg" mid="1">Yes.</x:mrk> <x:mrk mtype="seg" mid="2">No.</x:mrk></x:seg-source>
    <x:target{state}><x:mrk mtype="seg" mid="1">Ja.</x:mrk> <x:mrk mtype="seg" mid="2"{targets[2]}</x:target>
  </x:trans-unit>
</x:body></x:file></x:xliff>"""

    target = '<x:target state="needs-review-translation">«{}»</x:target>'
    first = "\n    " + target.format('A <x:g id="1">cat</x:g> &amp; <x:ph id="2">&lt;br></x:ph>')
    expected = file(
        ' target-language="de"',
        first,
        target.format("Dog"),
        ">«No.»</x:mrk>",
        state=' state="needs-review-translation"',
    )
    assert marked(file("", "", '<x:target state="new"/>', "/>"), "xliff") == expected


def test_xliff_2_0():
    frame = (
        '<xliff srcLang="en" trgLang="de"><file><unit><segment{}><source>{}</source>{}</segment></unit></file></xliff>'
    )
    source = 'Look.\nA <pc id="1">cat</pc> <mrk translate="no">Tom</mrk>'
    expected = frame.format(' state="translated"', source, f"<target>«{source}»</target>")
    assert marked(frame.format(' state="initial"', source, ""), "xliff") == expected


TEMPLATE = """# A comment
msgid ""
msgstr ""
"Language: \\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#: main.c:1
msgctxt "menu"
msgid "_Open the file"
msgstr ""

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgid "Done"
msgstr "Kept"

#~ msgid "Old"
#~ msgstr ""
"""


def test_po_gets_the_targets_plural_forms_and_our_entries_are_fuzzy():
    text = marked(TEMPLATE, "po", target="ru")
    catalogue = polib.pofile(text)
    assert catalogue.metadata["Language"] == "ru" and "nplurals=3" in catalogue.metadata["Plural-Forms"]
    menu, files, done, _ = catalogue
    assert (menu.msgctxt, menu.msgstr, menu.flags) == ("menu", "«_Open the file»", ["fuzzy"])
    assert files.msgstr_plural == {0: "«%d file»", 1: "«%d files»", 2: "«%d files»"}
    assert files.flags == ["fuzzy", "c-format"]
    assert (
        text.startswith("# A comment\n")
        and text.endswith(TEMPLATE[TEMPLATE.index('msgid "Done"') :])
        and not done.flags
    )


def test_a_real_translation_of_a_catalogue_passes_msgfmt(t5, tmp_path):
    more = ["Copied %s to %s in %.1f seconds\\n", "%d of %s could not be &Saved", "Save _As…"]
    source, output = tmp_path / "app.pot", tmp_path / "de.po"
    source.write_text(TEMPLATE + "".join(f'\n#, c-format\nmsgid "{text}"\nmsgstr ""\n' for text in more))
    t5.translate_file(source, output)
    assert polib.pofile(str(output))[0].msgstr.replace("_", "").lower().count("datei") == 1
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")
    subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", tmp_path / "de.mo", output], check=True)


def test_an_encoding_is_kept_if_it_can_hold_the_result():
    text = 'msgid ""\r\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\r\n# é'
    catalogue = open_document(text.encode("latin-1"), "po", "doc", "", "")
    assert catalogue.encode(text + "ü") == (text + "ü").encode("latin-1")
    assert catalogue.encode(text + "ș") == (text.replace("ISO-8859-1", "UTF-8") + "ș").encode()
    assert (
        open_document(b"<meta charset=latin1>a", "html", "doc", "", "")
        .write([("üș",)])
        .content.endswith(b">\xfc&#537;")
    )
    assert open_document("a".encode("utf-16"), "text", "doc", "", "").write([("ü",)]).content == "ü".encode("utf-16")


def test_a_repeated_segment_is_translated_once(t5, monkeypatch):
    search, texts = Leg.search, []
    t5.translate(["Yes."])  # calibrates
    monkeypatch.setattr(Leg, "search", lambda leg, text, count: texts.append(text) or search(leg, text, count))
    (result,) = t5.translate(['["Good morning.", {"a": "Good morning."}]'], format="json")
    assert result.text == '["Guten Morgen.", {"a": "Guten Morgen."}]' and texts == ["Good morning."]
    assert [warning.kind for warning in t5.translate(["[1, 2]"], format="json")[0].warnings] == ["nothing"]


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("json", '{\n"a": "b",\n}', "line [23]: not valid JSON"),
        ("json", "[" * 100_000, "nested more than"),
        ("html", "<div>" * 100_000, "nested more than"),
        ("xliff", "<xliff>" + "<g>" * 999 + "</g>" * 999 + "</xliff>", "nested more than"),
        ("xliff", "<xliff>\n<file></xliff>", "line 2: not valid XML"),
        ("xliff", '<!DOCTYPE x [<!ENTITY a SYSTEM "secret">]><xliff>&a;</xliff>', "declares an entity"),
        ("xliff", '<xliff srcLang="en" trgLang="fr"/>', "is for fr, not de"),
        ("po", 'msgid "a"\nmsgstr ""\n\nmsgid "b"\n', "line 4: this entry has no msgstr"),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\nHi\n\n2\n00:00:03 -> 4\nHo\n", "line 5: expected a cue's timing"),
        ("vtt", "WEBVTT\n\nHi\n", "line 3: expected a cue's timing"),
        ("text", "a\n\0", "line 2: holds a NUL"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_document_is_named_with_its_line(kind, text, words):
    with pytest.raises(HeedfulError, match=words):
        marked(text, kind)


def test_the_command_line_goes_by_the_extension_and_writes_whole_or_not_at_all(t5, tmp_path):
    source, output, terms = tmp_path / "a.srt", tmp_path / "b.srt", tmp_path / "terms.tsv"
    cue = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{}\r\n"
    source.write_bytes(cue.format("The car is red.").encode("utf-16"))
    terms.write_text("car\tFahrzeug\n")
    done = heedful("translate", "--to", "de", "-i", source, "-o", output, "--glossary", terms)
    assert (done.stderr, output.read_bytes()) == (
        "heedful: 0 warnings\n",
        cue.format("Das Fahrzeug ist rot.").encode("utf-16"),
    )
    source.write_bytes(b"\x89PNG\r\n\x1a\n\xff")
    assert_refused(heedful("translate", "--to", "de", "-i", source, "-o", output), "a.srt, line 1")
    assert len(list(tmp_path.iterdir())) == 3 and "Fahrzeug" in output.read_text("utf-16")
    assert (
        heedful("translate", "--to", "de", "--format", "markdown", stdin=b"# Good morning\n").stdout
        == "# Guten Morgen\n"
    )
