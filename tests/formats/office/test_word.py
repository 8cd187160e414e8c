from io import BytesIO

import docx
import openpyxl
import pytest
from lxml import etree
from office_files import (
    BACKWARDS,
    CAPITALS,
    ECHO,
    WORD,
    members,
    relations,
    run,
    saved,
    translated,
    word_by_word,
    word_parts,
    zipped,
)
from stand_in import StandIn

from heedful.formats.registry import open_document
from heedful.text.parts import as_string

BOLD, RAISED = "<w:b/>", '<w:vertAlign w:val="superscript"/>'
BREAK = "<w:r><w:br/></w:r>"
NOTE = '<w:r><w:footnoteReference w:id="1"/></w:r>'


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field(code, result):
    return f"{mark('begin')}<w:r><w:instrText>{code}</w:instrText></w:r>{mark('separate')}{result}{mark('end')}"


def change(kind, text, author="Ann"):
    inner = run(text).replace("w:t", "w:delText") if kind == "del" else run(text)
    return f'<w:{kind} w:id="1" w:author="{author}" w:date="2020-01-01T00:00:00Z">{inner}</w:{kind}>'


def through(body, model=BACKWARDS, **options):
    written, warnings = translated(zipped(word_parts(body)), "docx", model, **options)
    return etree.fromstring(members(written)["word/document.xml"]), warnings


def find(root, path):
    return root.xpath(path, namespaces={"w": WORD})


def text(root, path=""):
    return "".join(find(root, f".{path}//w:t/text() | .{path}//w:delText/text()"))


def segments(body):
    return [as_string(each.parts) for each in open_document(zipped(word_parts(body)), "docx", "a", "en", "de").segments]


def test_python_docx_reads_back_every_kind_of_text_with_its_formatting():
    file = docx.Document()
    paragraph = file.add_paragraph("Open the ")
    file.add_comment(paragraph.add_run("red", "Strong"), "Why so", author="Ann")
    paragraph.add_run(" door")
    file.add_table(1, 1).cell(0, 0).text = "A cell"
    file.sections[0].header.paragraphs[0].text = "Top secret"
    written, warnings = translated(source := saved(file), "docx", BACKWARDS)
    file = docx.Document(BytesIO(written))
    runs = [(each.text, each.style.name == "Strong") for each in file.paragraphs[0].runs if each.text]
    assert runs == [("DOOR ", False), ("RED", True), (" THE OPEN", False)] and not warnings
    assert (file.tables[0].cell(0, 0).text, next(iter(file.comments)).text) == ("CELL A", "SO WHY")
    assert file.sections[0].header.paragraphs[0].text == "SECRET TOP"
    assert set(find(etree.fromstring(file.part.blob), "//w:r[w:t]//w:lang/@w:val")) == {"de-DE"}
    changed = {name for name, data in members(source).items() if members(written)[name] != data}
    assert changed == {"word/document.xml", "word/header1.xml", "word/comments.xml"}
    assert translated(source, "docx", ECHO)[0] == source


UNSEEN = '<w:proofErr/><w:bookmarkStart w:id="0"/><w:bookmarkEnd w:id="0"/>'
NESTED = f"IF </w:instrText></w:r>{field('PAGE', run('1'))}<w:r><w:instrText>"
RUBY = f"<w:r><w:ruby><w:rt>{run('reading')}</w:rt><w:rubyBase>{run('Base')}</w:rubyBase></w:ruby></w:r>"
CUTS = {
    "Open it": run("Op", '<w:lang w:val="en-GB"/>') + UNSEEN + run("en it", "<w:noProof/>"),
    "Once more": run("O", BOLD) + run("nce more"),
    "The 1st m<sign0/> each": run("The 1") + run("st", RAISED) + run(" m") + run("2", RAISED) + run(" each"),
    "Go on": run("Go") + run("secret", "<w:vanish/>") + run(" on"),
    "Page <field0/> ends": run("Page ") + field("PAGE", run("iv")) + run(" ends"),
    "See <field0>this</field0>": run("See ") + field(NESTED, run("this")),
    "To <tag0>New York</tag0>": run("To ") + f"<w:smartTag><w:smartTagPr/>{run('New York')}</w:smartTag>",
    "Base word": RUBY + run(" word"),
    "Title<tab0/><field1/>": f"<w:hyperlink>{run('Title')}<w:r><w:tab/></w:r>{field('PAGE', run('3'))}</w:hyperlink>",
    "It ends.<note0/> Then more": run("It ends.") + NOTE + run(" Then more"),
    "The way of all flesh": run("The way of") + BREAK + run("all flesh"),
    "red apples<line0/>green pears": run("red apples") + BREAK + run("green pears"),
    "Ann Lee<line0/>ann@example.org": run("Ann Lee") + BREAK + run("ann@example.org"),
    "Call <object0/> now": run("Call ") + run("open", '<w:rStyle w:val="VerbatimChar"/>') + run(" now"),
    "A <w:b> & b": "<w:r><w:t>A <![CDATA[<w:b>]]><!-- <w:t> --> &amp; b</w:t></w:r>",
}


@pytest.mark.parametrize(("expected", "inside"), CUTS.items(), ids=list(CUTS))
def test_a_sentence_is_one_segment_however_it_is_cut(inside, expected):
    assert segments(f"<w:p>{inside}</w:p>") == [expected]


def test_links_fields_bookmarks_and_notes_stay_with_their_words():
    link, marked = (
        f"<w:hyperlink>{run('link')}</w:hyperlink>",
        f'<w:bookmarkStart w:id="1"/>{run("term")}<w:bookmarkEnd w:id="1"/>',
    )
    inside = [run("One"), NOTE, run(" and "), link, run(" or "), marked, run(" by "), field("REF a", run("clause"))]
    root, _ = through(f"<w:p>{''.join(inside)}{run(' end')}</w:p>")
    assert (text(root), text(root, "//w:hyperlink")) == ("END CLAUSE BY TERM OR LINK AND ONE", "LINK")
    for path, words in [
        ("w:r[w:footnoteReference]", "ONE"),
        ("w:bookmarkEnd", "TERM"),
        ("w:r[*/@w:fldCharType='end']", "CLAUSE"),
    ]:
        assert text(find(root, f"//{path}")[0].getprevious()) == words
    assert find(root, "//@w:fldCharType") == ["begin", "separate", "end"]


def test_a_field_over_several_paragraphs_keeps_its_marks_in_order():
    first = f"{mark('begin')}<w:r><w:instrText>TOC</w:instrText></w:r>{mark('separate')}{run('First part')}"
    root, _ = through(f"<w:p>{first}</w:p><w:p>{run('Second part')}{mark('end')}</w:p>")
    order = ["begin", "TOC", "separate", "PART FIRST", "PART SECOND", "end"]
    assert find(root, "//@w:fldCharType | //w:instrText/text() | //w:t/text()") == order


def test_both_copies_of_a_text_box_and_its_description_are_translated():
    box = f"<w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent>"
    drawn = f'<mc:Choice><wp:anchor a="1"><wp:docPr name="Box" descr="A note"/>{box}</wp:anchor></mc:Choice>'
    both = f"<w:r><mc:AlternateContent>{drawn}<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
    root, _ = through(f"<w:p>{run('Out')}{both}{run('side it')}</w:p>")
    assert find(root, "//w:t/text()") == ["BOX A IN", "BOX A IN", "IT OUTSIDE"]
    assert find(root, "//@name | //@descr") == ["Box", "NOTE A"]


def test_accepting_or_rejecting_tracked_changes_gives_the_translation_of_that_version():
    inside = run("Pay the ") + change("del", "old") + change("ins", "new", "Bob") + run(" fee") + change("ins", "s")
    root, warnings = through(f"<w:p>{inside}</w:p><w:p>{change('del', 'All gone')}</w:p>")
    first, second = find(root, "//w:p")
    assert text(first, "//w:r[not(parent::w:del)]") == "FEES NEW THE PAY"
    assert text(first, "//w:r[not(parent::w:ins)]") == "FEE OLD THE PAY"
    assert (text(first, "/w:r"), text(second, "/w:del"), text(second)) == ("THE PAY", "GONE ALL", "GONE ALL")
    assert not find(root, "//w:del//w:t | //w:ins//w:delText") and len(set(ids := find(root, "//@w:id"))) == len(ids)
    assert warnings == ["paragraph 1: each of its tracked changes now carries all the names: Ann, Bob"]


def test_a_deleted_note_and_an_inserted_field_stay_tracked():
    gone, new = (
        f'<w:{kind} w:id="1" w:author="Ann">{xml}</w:{kind}>'
        for kind, xml in [("del", NOTE), ("ins", field("PAGE", run("7")))]
    )
    root, _ = through(f"<w:p>{run('See page')}{gone}{run(' ')}{new}</w:p>", CAPITALS)
    assert len(find(root, "//w:del//w:footnoteReference")) == 1 and len(find(root, "//w:ins//w:fldChar")) == 3
    assert text(root, "//w:r[not(parent::w:ins)]").strip() == "SEE PAGE"


def test_a_bound_control_is_freed_unless_it_shows_a_name():
    def control(name, shown):
        properties = f'<w:sdtPr><w:dataBinding w:xpath="/a[1]/{name}[1]"/><w:text/></w:sdtPr>'
        return f"<w:p><w:sdt>{properties}<w:sdtContent>{run(shown)}</w:sdtContent></w:sdt></w:p>"

    root, warnings = through(control("title", "Annual report") + control("creator", "Rose Baker"), CAPITALS)
    assert find(root, "//w:t/text() | //@w:xpath") == ["ANNUAL REPORT", "/a[1]/creator[1]", "Rose Baker"]
    assert warnings == ["paragraph 1: a control no longer follows the property that it showed"]


def test_direction_is_turned_both_ways_in_the_schemas_order():
    paragraph = f'<w:p><w:pPr><w:keepNext/><w:jc w:val="both"/></w:pPr>{run("Door", BOLD + "<w:u/>")}</w:p>'
    body = f"<w:tbl><w:tblPr><w:tblW/></w:tblPr><w:tr><w:tc>{paragraph}</w:tc></w:tr></w:tbl><w:sectPr/>"
    root, _ = through(body, word_by_word(lambda _: "باب"), target="ar")
    names = [etree.QName(each).localname for each in find(root, "//w:tblPr/* | //w:pPr/* | //w:rPr/* | //w:sectPr/*")]
    assert " ".join(names) == "bidiVisual tblW keepNext bidi jc b bCs u rtl lang bidi"
    assert find(root, "//w:lang/@w:bidi") == ["ar-EG"]
    root, _ = through(f"<w:p><w:pPr><w:bidi/></w:pPr>{run('Bab', '<w:rtl/>')}</w:p>", source="ar", target="en")
    assert find(root, "//w:bidi/@w:val") == ["0"] and not find(root, "//w:rtl")


def test_strict_files_and_other_prefixes_read_the_same():
    parts = word_parts(f"<w:p>{run('Open it')}</w:p>")
    for old, new in [("schemas.openxmlformats.org", "purl.oclc.org/ooxml"), ("w:", "ns0:"), (":w=", ":ns0=")]:
        parts = {name: xml.replace(old, new) for name, xml in parts.items()}
    strict = {name: xml.encode("utf-16") for name, xml in parts.items()}
    written = members(translated(zipped(strict), "docx")[0])["word/document.xml"]
    assert "".join(etree.fromstring(written).itertext()) == "OPEN IT"


def test_a_property_is_translated_only_if_a_field_shows_it():
    file = docx.Document()
    file.core_properties.title, file.core_properties.subject = "Our plan", "Money"
    file.element.body.insert(0, etree.fromstring(f'<w:p xmlns:w="{WORD}">{field(" TITLE ", run("Our plan"))}</w:p>'))
    file = docx.Document(BytesIO(translated(saved(file), "docx")[0]))
    assert (file.paragraphs[0].text, file.core_properties.title) == ("OUR PLAN", "OUR PLAN")
    assert file.core_properties.subject == "Money"


def test_line_breaks_inside_a_sentence_keep_their_share_of_it():
    body = f"<w:p>{BREAK.join(map(run, ['One two', 'six ten red big', 'old new']))}</w:p>"
    root, _ = through(body)
    assert find(root, "//w:t/text()") == ["NEW OLD", "BIG RED TEN SIX", "TWO ONE"]
    root, _ = through(body, StandIn(lambda words: [("Ja", 0)]))
    assert len(find(root, "//w:br")) == 2


def test_a_dropped_capital_is_the_first_letter_of_the_translation():
    initial = f'<w:p><w:pPr><w:framePr w:dropCap="drop"/></w:pPr>{run("O")}</w:p>'
    root, _ = through(f"{initial}<w:p>{run('pen the gate')}</w:p>")
    assert [text(each) for each in find(root, "//w:p")] == ["G", "ATE THE OPEN"]


def test_index_entries_and_prompts_are_translated_inside_their_codes():
    def code(*pieces):
        inner = "".join(f"<w:r><w:instrText>{piece}</w:instrText></w:r>" for piece in pieces)
        return f"<w:p>{run('A word')}{mark('begin')}{inner}{mark('end')}</w:p>"

    root, _ = through(code(' XE "', "Red doors:old paint", r'" \b') + code("MACROBUTTON NoMacro Your name"))
    assert find(root, "//w:instrText/text()") == [r' XE "DOORS RED:PAINT OLD" \b', "MACROBUTTON NoMacro NAME YOUR"]


def test_list_labels_an_embedded_workbook_and_a_merged_page_are_translated():
    (book := openpyxl.Workbook()).active.append(["A cell"])
    parts = word_parts('<v:OLEObject v:id="package"/><w:altChunk v:id="aFChunk"/>') | {
        "word/_rels/document.xml.rels": relations(numbering="n.xml", package="a.xlsx", aFChunk="a.html"),
        "word/n.xml": '<n><lvlText val="Article %1.%2."/><lvlText val="o"/></n>',
        "word/a.xlsx": saved(book),
        "word/a.html": "<p>A page</p>",
    }
    written, warnings = translated(zipped(parts), "docx")
    new = members(written)
    assert new["word/n.xml"] == b'<n><lvlText val="ARTICLE %1.%2."/><lvlText val="o"/></n>'
    assert openpyxl.load_workbook(BytesIO(new["word/a.xlsx"])).active["A1"].value == "A CELL"
    assert new["word/a.html"] == b"<p>A PAGE</p>" and "may show its old picture" in warnings[0]
    assert translated(zipped(parts), "docx", ECHO)[0] == zipped(parts)
