from lxml import etree
from office_files import BACKWARDS, CAPITALS, ODF, members, open_parts, translated, word_by_word, zipped


def style(name, properties):
    return f'<style:style style:name="{name}"><style:text-properties {properties}/></style:style>'


def span(name, text):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def cell(text, more='office:value-type="string"'):
    return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"


def table(*rows):
    inside = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return f'<table:table table:name="Goods">{inside}</table:table>'


def through(kind, body, styles="", model=CAPITALS, **options):
    written, warnings = translated(
        zipped(open_parts(kind, body, styles)), "ods" if "columns" in options else "odt", model, **options
    )
    root = etree.fromstring(members(written)["content.xml"])
    return (lambda path: root.xpath(path, namespaces=ODF)), warnings


def test_spans_links_and_notes_stay_with_their_words():
    styles = style("B", 'fo:font-weight="bold"') + style("L", 'fo:language="en" fo:country="GB"')
    note = "<text:note-citation>1</text:note-citation><text:note-body><text:p>A note</text:p></text:note-body>"
    note = f"<text:note>{note}</text:note>"
    body = f"<text:p>Op{span('L', 'en')}\n  the {span('B', 'red')} door{note} <text:a>now</text:a></text:p>"
    find, warnings = through("text", body, styles, BACKWARDS)
    assert find("//text:p//text()") == ["NOW", " DOOR", "1", "NOTE A", " ", "RED", " THE OPEN"] and not warnings
    assert find("//text:a/text() | //text:span[@text:style-name='B']/text()") == ["NOW", "RED"]
    assert find("//@fo:language | //@fo:country") == ["de", "DE"]


def test_fields_spaces_frames_and_descriptions():
    frame = (
        "<draw:frame><draw:text-box><text:p>In a box</text:p></draw:text-box><svg:desc>A note</svg:desc></draw:frame>"
    )
    find, _ = through("text", f'<text:h><text:s/>Wi{frame}de<text:s text:c="4"/>on <text:date>May</text:date></text:h>')
    assert find("//text:h//text()") == ["IN A BOX", "A NOTE", "WIDE ", "ON ", "May"]
    assert find("count(//text:s)") == 2 and find("//text:s/@text:c") == ["3"]


def test_only_cells_of_words_change_and_a_formulas_words_are_worked_out_again():
    result = 'table:formula="of:=[.A1]&amp;[.A1]" office:value-type="string" office:string-value="Door"'
    test = 'table:formula="of:=[.B1]=&quot;Paid&quot;" office:value-type="boolean"'
    row = (
        cell("Door")
        + cell("Paid")
        + cell("2 May", 'office:value-type="date"')
        + cell("Door", result)
        + cell("True", test)
    )
    find, warnings = through("spreadsheet", table(row))
    assert find("//text:p/text()") == ["DOOR", "Paid", "2 May", "True"] and not find("//@office:string-value")
    assert len(find("//@table:formula")) == 2 and warnings[0].startswith("Goods!B1: “Paid” was kept")


def test_equal_neighbours_part_when_one_column_is_picked():
    rows = (
        cell("Source") + cell("Target"),
        cell("A door", 'office:value-type="string" table:number-columns-repeated="3"'),
    )
    find, _ = through("spreadsheet", table(*rows), columns=["Target"])
    assert find("//text:p/text()") == ["Source", "Target", "A door", "A DOOR", "A door"]
    assert find("//@table:number-columns-repeated") == ["1", "1", "1"]


def test_text_that_outgrows_its_box_on_a_slide_is_warned_of():
    box = '<draw:frame svg:width="5cm" svg:height="1cm"><text:p>Our plan</text:p></draw:frame>'
    body = f"<draw:page/><draw:page>{box}</draw:page>"
    assert not through("presentation", body)[1]
    (warning,) = through("presentation", body, model=word_by_word(lambda word: word + "o" * 6))[1]
    assert warning.startswith("slide 2: “Ouroooooo planoooooo” outgrows")


def test_a_property_is_translated_only_if_a_field_shows_it():
    parts = open_parts("text", "<text:p>See <text:title>Our plan</text:title></text:p>")
    parts["meta.xml"] = "<meta><title>Our plan</title><subject>Money</subject></meta>"
    written = members(translated(zipped(parts), "odt")[0])
    assert b">SEE <text:title>OUR PLAN<" in written["content.xml"]
    assert written["meta.xml"] == b"<meta><title>OUR PLAN</title><subject>Money</subject></meta>"


def test_a_lists_label_is_translated():
    level = '<text:list-level-style-number style:num-prefix="Article " style:num-list-format="Article %1%."/>'
    find, _ = through("text", "", level)
    assert find("//@style:*") == ["ARTICLE ", "ARTICLE %1%."]
