from io import BytesIO

import openpyxl
import pptx
import pytest
from office_files import BACKWARDS, ECHO, members, saved, translated, word_by_word, zipped
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

BOX = [Inches(1)] * 4


@pytest.fixture(scope="module")
def deck():
    file = pptx.Presentation()
    slide = file.slides.add_slide(file.slide_layouts[1])
    slide.shapes.title.text = "Our plan for the coming year"
    paragraph = slide.placeholders[1].text_frame.paragraphs[0]
    for text in ("Read ", "this", " now"):
        paragraph.add_run().text = text
    paragraph.runs[1].hyperlink.address = "https://example.org/"
    slide.notes_slide.notes_text_frame.text = "Speak up"
    data = CategoryChartData()
    data.categories = ["North side", "South side"]
    data.add_series("Units sold", [1, 2])
    shapes = file.slides.add_slide(file.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, data)
    shapes.add_table(1, 1, Inches(1), Inches(6), Inches(2), Inches(1)).table.cell(0, 0).text = "One small cell"
    return saved(file)


def test_python_pptx_reads_back_slides_notes_masters_tables_and_a_chart_with_its_data(deck):
    written, warnings = translated(deck, "pptx", BACKWARDS)
    first, second = (file := pptx.Presentation(BytesIO(written))).slides
    runs = first.placeholders[1].text_frame.paragraphs[0].runs
    assert [(each.text, bool(each.hyperlink.address)) for each in runs] == [
        ("NOW ", False),
        ("THIS", True),
        (" READ", False),
    ]
    assert runs[0].font.language_id.name == "GERMAN" and not warnings
    assert first.notes_slide.notes_text_frame.text == "UP SPEAK" and file.slide_master.shapes[0].text.isupper()
    chart, table = second.shapes[0].chart, second.shapes[1].table
    assert [chart.series[0].name, *chart.plots[0].categories] == ["SOLD UNITS", "SIDE NORTH", "SIDE SOUTH"]
    cells = openpyxl.load_workbook(BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert list(cells.values) == [(None, "SOLD UNITS"), ("SIDE NORTH", 1), ("SIDE SOUTH", 2)]
    assert table.cell(0, 0).text == "CELL SMALL ONE"
    assert translated(deck, "pptx", ECHO)[0] == deck


def test_text_that_outgrows_an_inherited_box_shrinks_or_is_warned_of(deck):
    def scales(more):
        written, warnings = translated(
            deck, "pptx", word_by_word(lambda word: "".join(word + each for each in "abcdefghij"[:more]))
        )
        slide = pptx.Presentation(BytesIO(written)).slides[0]
        return [shape._element.xpath(".//a:normAutofit/@fontScale") for shape in slide.shapes], warnings

    (title, body), warnings = scales(2)
    assert 60_000 < int(title[0]) < 100_000 and not body and not warnings
    (title, _), warnings = scales(8)
    assert title == ["60000"] and warnings[0].startswith("slide 1: “Oura") and "outgrows its box" in warnings[0]
    assert warnings[1] == "slide 2: a table now runs off the slide. Shorten it"


def test_a_right_to_left_target_turns_paragraphs_and_the_masters_alignment(deck):
    parts = members(translated(deck, "pptx", target="he")[0])
    assert parts["ppt/slides/slide1.xml"].count(b'<a:pPr rtl="1"/>') == 2
    assert b'algn="r"' in parts["ppt/presentation.xml"] and b'algn="l"' not in parts["ppt/presentation.xml"]


def test_a_strict_deck_has_its_scale_in_percent(deck):
    parts, name = members(deck), "ppt/slides/slide1.xml"
    strict = parts[name].replace(b"schemas.openxmlformats.org", b"purl.oclc.org/ooxml")
    parts[name] = strict.replace(b"<a:bodyPr/>", b'<a:bodyPr><a:normAutofit fontScale="62.5%"/></a:bodyPr>', 1)
    written, _ = translated(
        zipped(parts), "pptx", word_by_word(lambda word: "".join(word + each for each in "abcdefghijkl"))
    )
    assert b'fontScale="37.5%"' in members(written)[name]
