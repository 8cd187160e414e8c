"""PDFs that Chromium printed or that are typed out here, so that their text is known."""

import io
import random
from contextlib import suppress

import docx
import pytest
from helpers import assert_refused, heedful
from in_process import run_translate
from lxml import html
from markdown_it import MarkdownIt
from pdfs import PICTURE, article, lines_in, made_up_sentences, pdf_of

from heedful import HeedfulError, Translator
from heedful.formats.pdf import pages
from heedful.formats.registry import open_document

BOLD, CODE, ITALIC = 1, 2, 3
FULL = "The council agreed to repair the northern bridge before winter, and the"
BODY = [(72, 400 + 12 * n, FULL if n < 7 else "work began.") for n in range(8)]
BODY_TEXT = " ".join(text for *_, text in BODY)


def read(content, extension=".txt", target="de"):
    document = open_document(content, "pdf", "a.pdf", "en", target, converted_to=extension)
    return document.write([segment.parts for segment in document.segments])


def stacked(*texts, top=100, pitch=12, look=()):
    return [(72, top + pitch * n, text, *look) for n, text in enumerate(texts)]


@pytest.fixture(scope="module")
def printed(browser):
    page = browser.new_page(offline=True)

    def printed(markup):
        page.set_content(markup)
        return page.pdf(prefer_css_page_size=True)

    return printed


@pytest.mark.parametrize(
    "style",
    [
        "",
        "body {columns: 2; text-align: justify}",
        "body {columns: 3; font-size: 9pt} p {margin: 0; text-indent: 1.5em}",
    ],
)
def test_an_article_is_read_in_order_across_columns_and_pages(printed, style):
    markup, truth = article(made_up_sentences(1), 8, style)
    found = lines_in(read(printed(markup)).text)
    assert " ".join(found).split() == " ".join(truth).split()
    assert sum(line in found for line in truth) >= len(truth) - 4  # a paragraph's last line may happen to be full


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<p dir=rtl style='width: 14em; font-family: DejaVu Sans'>{}",
            "قررت اللجنة إصلاح الجسر في عام 2024، ولا يزال العمل مستمرا.",
        ),
        ("<p dir=rtl style='width: 9em'>{}", "הוועדה החליטה בשנת 2024, לתקן (עם Harbour Ltd) את הגשר הצפוני"),
        (
            "<p style='width: 9em; font-family: DejaVu Serif'>{}",
            "The office staff finally filed the difficult affidavit.",
        ),
        ("<p style='width: 9em'>{}", "Совет решил отремонтировать северный мост до начала зимы."),
    ],
)
def test_letters_come_in_the_order_in_which_they_are_typed(printed, markup, text):
    assert read(printed(markup.format(text))).text == f"{text}\n"


def test_each_output_has_the_same_blocks(printed):
    markup = (
        "<h1>Rules &amp; tolls</h1><p>It is <b>not</b> a &lt;b&gt; or *star*, <i>said</i> <code>a_b</code> at last."
    )
    markup += "<ul><li>First<ul><li>Inner</ul></ul><table cellpadding=9><tr><td>Town<td>Toll<tr><td>A | B<td>12</table>"
    content, sentence = printed(markup), "It is not a <b> or *star*, said a_b at last."
    for text in (read(content, ".html").text, MarkdownIt().enable("table").render(read(content, ".md").text)):
        tree = html.fromstring(text)
        assert tree.xpath("//h1/text()") == ["Rules & tolls"] and tree.xpath("string(//p)") == sentence
        assert tree.xpath("(//b | //strong | //i | //em | //code)/text()") == ["not", "said", "a_b"]
        assert tree.xpath("normalize-space(//ul//ul/li)") == "Inner"
        assert tree.xpath("(//td | //th)/text()") == ["Town", "Toll", "A | B", "12"]
    word = docx.Document(io.BytesIO(read(content, ".docx").content))
    assert [each.text for each in word.paragraphs if each.text] == ["Rules & tolls", sentence, "First", "Inner"]
    assert word.paragraphs[0].style.name == "Heading 1"
    assert [run.text for run in word.paragraphs[1].runs if run.bold] == ["not"]
    assert [cell.text for cell in word.tables[0].rows[1].cells] == ["A | B", "12"]
    assert 'lang="ar" dir="rtl"' in read(content, ".html", "ar").text
    assert docx.Document(io.BytesIO(read(content, ".docx", "ar").content)).element.xpath("//w:pPr/w:bidi")


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("neigh-", "bour", "neighbour"),
        ("com-", "mittee", "committee"),  # as this document breaks words
        ("well-", "known", "well-known"),
        ("anti-", "Roman", "anti-Roman"),
        ("pre-", "and", "pre- and"),
        ("https://www.", "example.org/a", "https://www.example.org/a"),
        ("https://example.org/", "and", "https://example.org/ and"),
    ],
)
def test_what_a_lines_end_cuts_is_put_together(end, start, joined):
    evidence = stacked(f"{FULL} neigh-", "bour is a well-known neighbour.", top=300)
    assert f" {joined} then." in read(pdf_of([*stacked(f"{FULL} {end}", f"{start} then."), *evidence])).text


def test_a_paragraph_goes_on_past_footnotes_and_furniture():
    def page(number, *rest):
        return [(72, 40, "Harbour Ltd, confidential"), *rest, (300, 760, str(number))]

    first = page(1, *stacked(FULL, FULL, top=650), (72, 700, "1 A note.", 8))
    found = lines_in(read(pdf_of(first, page(2, *stacked(FULL, "work began.")))).text)
    assert found == [f"{FULL} {FULL} {FULL} work began.", "1 A note.", "Harbour Ltd, confidential"]


TYPED = "The tenant shall pay the rent on the first day."
ROWS = [(x, 100 + 20 * n, text) for n in range(2) for x, text in [(72, "Bridge"), (200, "1482"), (240, "Open all day")]]
TABLE = ["| Bridge | 1482 | Open all day |", "| --- | --- | --- |", "| Bridge | 1482 | Open all day |"]
LAYOUTS = {
    "a title of two lines": (
        stacked("A brief introduction", "To bridges", pitch=24, look=[16]),
        ["# A brief introduction To bridges"],
    ),
    "numbered headings of one size": (
        stacked("1 Roads", "1.1 Tolls", pitch=30, look=[12, BOLD]),
        ["# 1 Roads", "## 1.1 Tolls"],
    ),
    "a loose abstract": (stacked(FULL, f"Lisbon {FULL}", "end.", pitch=14, look=[9]), [f"{FULL} Lisbon {FULL} end."]),
    "Word's inner bullet": (
        [(72, 100, "• Apple"), (100, 112, "o", 10, CODE), (112, 112, "Jonagold")],
        ["- Apple", "    - Jonagold"],
    ),
    "prose in a typewriter's font": (stacked(TYPED, look=[10, CODE]), [TYPED]),
    "code": (stacked("if (a) {", "  b();", look=[10, CODE]), ["```", "if (a) {", "  b();", "```"]),
    "a row as tight as a justified line": (
        [*ROWS, (72, 140, "Ferry"), (190, 140, "11 22"), (240, 140, "Shut")],
        [*TABLE, "| Ferry | 11 22 | Shut |"],
    ),
    "a caption between two tables": (
        [*ROWS, (190, 145, "Table 1: The bridges"), *((x, y + 70, text) for x, y, text in ROWS)],
        [*TABLE, "Table 1: The bridges", *TABLE],
    ),
}


@pytest.mark.parametrize("case", LAYOUTS)
def test_layouts_from_real_files(case):
    page, expected = LAYOUTS[case]
    assert [line for line in read(pdf_of([*page, *BODY]), ".md").text.splitlines() if line] == [*expected, BODY_TEXT]


def test_columns_that_are_drawn_line_by_line_are_read_one_after_the_other():
    left, right = "the bridge over the river was shut and", "a ferry took all the people across it and"
    page = [(x, 100 + 12 * n, text) for n in range(9) for x, text in [(72, left), (320, right)]]
    assert read(pdf_of(page)).text.split() == f"{left} ".split() * 9 + f"{right} ".split() * 9


def test_the_labels_on_a_map_make_no_table():
    page = [(8 * n + side, 3 * n + 50, f"{n}", 2) for n in range(100) for side in (0, 900)]
    assert max(line.count("\t") for line in read(pdf_of(page)).text.splitlines()) < 60


LOCKED = f"/Encrypt <</Filter/Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}>>> /ID [<00> <00>]"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pdf_of([PICTURE]), "scan, which needs OCR.*ocrmypdf"),
        (pdf_of([PICTURE, (72, 780, "Scanned with an app")]), "scan, which needs OCR"),
        (pdf_of(BODY, trailer=LOCKED), "encrypted.*--decrypt"),
        (pdf_of(BODY)[:60], "damaged"),
        (b"<html>Not found</html>", "is no PDF"),
        (b"", "is no PDF"),
    ],
    ids=["scan", "stamped scan", "encrypted", "cut", "html", "empty"],
)
def test_what_cannot_be_read_is_refused_with_its_cure(content, message):
    with pytest.raises(HeedfulError, match=f"a.pdf: .*{message}"):
        read(content)


def test_a_slide_with_a_picture_behind_it_is_no_scan():
    written = read(pdf_of([PICTURE, (72, 300, "Welcome", 30)]))
    assert written.text == "Welcome\n" and "pictures are left out" in written.warnings[0].message


def test_limits_are_stated(monkeypatch):
    monkeypatch.setattr(pages, "MOST_PAGES", 1)
    with pytest.raises(HeedfulError, match="more than 1 pages"):
        read(pdf_of([], []))
    monkeypatch.setattr(pages, "MOST_CHARACTERS", 9)
    with pytest.raises(HeedfulError, match="page 1 has more than 9 characters"):
        read(pdf_of(stacked("Ten letters")))


def test_without_its_extra(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf_of(BODY))
    done = heedful("translate", "--from", "auto", "--to", "en", "-i", tmp_path / "a.pdf", without=["pypdfium2"])
    assert_refused(done, "pip install '.[pdf]'")


def test_a_folder_and_python_give_the_same_and_scanned_pages_are_named(tmp_path, portuguese, capfd):
    (tmp_path / "in").mkdir()
    (path := tmp_path / "in/a.pdf").write_bytes(pdf_of(stacked("Good morning, my friend."), [PICTURE], [PICTURE]))
    run_translate("--to", "pt", "-i", tmp_path / "in", "-o", tmp_path / "out")
    assert "a.pdf, page 2: on pages 2-3, no text could be read, so it needs OCR" in capfd.readouterr().err
    translator = Translator.load(target="pt")
    assert translator.translate_file(path, tmp_path / "a.docx").text == "Bom dia, meu amigo.\n"
    assert (tmp_path / "a.docx").read_bytes() == (tmp_path / "out/a.docx").read_bytes()
    with pytest.raises(HeedfulError, match=r"End its name in \.docx or \.html or \.md or \.txt"):
        translator.translate_file(path, tmp_path / "b.pdf")


@pytest.mark.parametrize("seed", range(4))
def test_scattered_words_are_each_written_once(seed):
    choose = random.Random(seed)
    for _ in range(25):
        places = choose.sample([(x, y) for x in range(20, 560, 45) for y in range(60, 300, 12)], choose.randint(1, 150))
        page = [
            (x, y, f"w{n}x", choose.choice([8, 10, 10, 13]), choose.randrange(4)) for n, (x, y) in enumerate(places)
        ]
        assert sorted(read(pdf_of(page)).text.split()) == sorted(each[2] for each in page)


def test_damage_gives_at_most_a_message():
    choose, whole = random.Random(0), pdf_of(*(page for page, _ in LAYOUTS.values()))
    opened = 0
    for _ in range(100):
        content = bytearray(whole)
        for _ in range(choose.randint(1, 20)):
            content[choose.randrange(len(content))] = choose.choice(b"0123456789abcdef -.<>/")
        with suppress(HeedfulError):
            opened += bool(read(bytes(content), choose.choice([".md", ".docx", ".html"])).content)
    assert opened > 30
