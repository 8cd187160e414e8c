"""What holds for every format that is a zip, and for books."""

import json
import sys
import zipfile
from io import BytesIO

import openpyxl
import pptx
import pytest
from in_process import REVERSER, files_in, run_translate, write_files
from lxml import etree
from office_files import ECHO, book_parts, members, open_parts, relations, run, saved, translated, word_parts, zipped
from office_fuzzing import check, mutated
from stand_in import unruly

from heedful import HeedfulError, Translator
from heedful.core.errors import UsageError
from heedful.formats.registry import FORMATS, open_document, stated_languages

TEXT = "f e a"
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
PARAGRAPH = f"<text:p>{TEXT}</text:p>"
LETTER = word_parts(f"<w:p>{run(TEXT)}</w:p>")


def deck():
    file = pptx.Presentation()
    file.slides.add_slide(file.slide_layouts[0]).shapes.title.text = TEXT
    return members(saved(file))


def workbook():
    (file := openpyxl.Workbook()).active.append([TEXT])
    return members(saved(file))


SAMPLES = {
    "docx": lambda: LETTER,
    "pptx": deck,
    "xlsx": workbook,
    "odt": lambda: open_parts("text", PARAGRAPH),
    "odp": lambda: open_parts("presentation", f"<draw:page><draw:frame>{PARAGRAPH}</draw:frame></draw:page>"),
    "ods": lambda: open_parts("spreadsheet", f"<table:table-cell>{PARAGRAPH}</table:table-cell>"),
    "epub": lambda: book_parts(f"<p>{TEXT}</p>"),
}


@pytest.mark.parametrize("kind", [kind for kind, row in FORMATS.items() if row.is_zip])
def test_only_the_part_with_the_text_changes(kind):
    source = zipped(SAMPLES[kind]() | {"media/a.bin": bytes(range(256))})
    document = open_document(source, kind, "sample", "en", "")
    results = [segment.parts for segment in document.segments]
    assert results[0] == (TEXT,) and document.write(results).content == source
    old, new = members(source), members(document.write([("a < é",), *results[1:]]).content)
    (changed,) = [name for name in old if old[name] != new[name]]
    assert list(old) == list(new) and "a &lt; é<".encode() in new[changed] and TEXT.encode() in old[changed]


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_file_is_refused_or_translated_soundly(kind):
    source = zipped(SAMPLES[kind]())
    for seed in range(3 if kind == "pptx" else 20):
        check(mutated(source, kind, seed), kind, seed)


def test_a_book_gets_its_language_direction_title_and_contents():
    parts = book_parts('<p>Open <a id="p1"/>the door<br/></p>')
    parts |= {
        "O/p.opf": parts["O/p.opf"].replace("1984", "A tale"),
        "O/n.ncx": parts["O/n.ncx"].replace(">1<", ">One<"),
    }
    assert stated_languages(zipped(parts), "epub", "a") == ("en", None)
    written, _ = translated(zipped(parts), "epub", target="ar")
    package, page, contents = (members(written)[f"O/{name}"].decode() for name in ("p.opf", "a b.xhtml", "n.ncx"))
    for expected in (">A TALE<", ">Ann Writer<", ">ar<", 'xml:lang="ar"', 'page-progression-direction="rtl"'):
        assert expected in package
    assert "THE DOOR" in page and 'dir="rtl"' in page and ">ONE<" in contents
    assert written[30:58] == b"mimetypeapplication/epub+zip"


def test_an_inline_element_around_a_block_leaves_a_page_well_formed():
    source = zipped(book_parts("<div><b>Go now <i>up</i></b> or <em>and see<p>it</p> on</em> a <i>big top</i></div>"))
    for seed in range(10):
        page = members(translated(source, "epub", unruly(seed))[0])["O/a b.xhtml"]
        assert etree.fromstring(page).find(".//{*}em/{*}p") is not None


def test_a_copy_keeps_a_books_tags_inside_words():
    source = zipped(book_parts("<p>Drink 2H<span>2</span>O\n  daily</p>"))
    assert translated(source, "epub", ECHO, target="")[0] == source


def with_password():
    content = bytearray(zipped(LETTER))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


def packed_with_bzip2():
    with zipfile.ZipFile(output := BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a", "b")
    return output.getvalue()


DRM = {"META-INF/encryption.xml": '<encryption><CipherReference URI="O/a%20b.xhtml"/></encryption>'}
REFUSED = [
    ("docx", lambda: COMPOUND + "EncryptedPackage".encode("utf-16-le"), "encrypted. Open it with its password"),
    ("docx", with_password, "encrypted"),
    ("odt", lambda: zipped({"META-INF/manifest.xml": "<a><encryption-data/></a>"}), "encrypted"),
    ("epub", lambda: zipped(book_parts("") | DRM), "DRM"),
    ("xlsx", lambda: COMPOUND, "old binary format. Open it, and save it as"),
    ("docx", lambda: b"Dear Ann", "not a zip"),
    ("docx", lambda: zipped(LETTER)[:-30], "cut short"),
    ("docx", packed_with_bzip2, "save it anew"),
    ("docx", lambda: zipped(LETTER | {"a": bytes(11_000_000)}), "200 times its size"),
    ("docx", lambda: zipped(LETTER) + b"PK\x01\x02" * 20_000, "more than 20,000 files"),
    ("docx", lambda: zipped(open_parts("text", "")), "holds no document"),
    ("odt", lambda: zipped(LETTER), "lacks content.xml"),
    ("docx", lambda: zipped(word_parts("\n<w:p>")), "word/document.xml, line 2: not valid XML"),
    (
        "docx",
        lambda: zipped(LETTER | {"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}),
        "declares an entity",
    ),
    ("docx", lambda: zipped(word_parts("<w:p>" * 60 + "</w:p>" * 60)), "nested more than 50"),
    ("docx", lambda: "Dear Ann", "no string holds. Give the file to translate_file"),
]


@pytest.mark.parametrize(("kind", "content", "words"), REFUSED)
def test_a_refusal_names_the_cure(kind, content, words):
    with pytest.raises(HeedfulError, match=words):
        open_document(content(), kind, "a", "en", "de")


def test_a_signature_is_warned_of_only_if_the_file_changes():
    signed = zipped(LETTER | {"_xmlsignatures/sig1.xml": "<a/>"})
    assert "signature does not hold" in translated(signed, "docx")[1][0] and not translated(signed, "docx", ECHO)[1]


def test_a_folder_workers_json_and_python_agree(tmp_path, capfd):
    embedded = word_parts(f'<w:p>{run(TEXT)}</w:p><v:OLEObject v:id="oleObject"/>')
    embedded |= {"word/_rels/document.xml.rels": relations(oleObject="a.bin"), "word/a.bin": COMPOUND}
    files = {"a.docm": zipped(embedded), "b.xlsx": zipped(workbook()), "~$a.docm": b"Word's lock"}
    folder = write_files(tmp_path / "in", files)
    run_translate("-m", REVERSER, "-i", folder, "-o", tmp_path / "out", "--workers", 2)
    assert "a.docm: the embedded file a.bin was left as it is [untranslated]" in capfd.readouterr().err
    for name, content in files_in(tmp_path / "out").items():
        assert Translator.load(REVERSER).translate_file(folder / name, tmp_path / name).text == "a e f\n"
        assert (tmp_path / name).read_bytes() == content != (folder / name).read_bytes()
    run_translate("-m", REVERSER, "-i", folder / "b.xlsx", "-o", tmp_path / "b.json", "--json", "--columns", "A")
    assert json.loads((tmp_path / "b.json").read_text())["text"] == "a e f\n"


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("a.docx", [], "a terminal cannot show"),
        ("a.docm", ["-o", "b.docx"], "End its name in .docm"),
        ("a.docx", ["-o", "b.docx", "--columns", "A"], "only a table has columns"),
        ("a.ppt", ["-o", "b.ppt"], "save it as .pptx"),
    ],
)
def test_slips_on_the_command_line(tmp_path, monkeypatch, name, arguments, words):
    monkeypatch.chdir(write_files(tmp_path, {name: zipped(LETTER)}))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises((UsageError, HeedfulError), match=words):
        run_translate("-m", REVERSER, "-i", name, *arguments)
