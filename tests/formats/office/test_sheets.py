import datetime
from io import BytesIO

import openpyxl
import pytest
import xlsxwriter
from office_files import BACKWARDS, CAPITALS, ECHO, members, relations, translated, word_by_word, zipped

from heedful import HeedfulError

DAY = datetime.datetime(2020, 1, 2)


def workbook(rows, more=lambda book, sheet: None, **options):
    with xlsxwriter.Workbook(output := BytesIO(), {"default_date_format": "d mmmm", **options}) as book:
        sheet = book.add_worksheet("Goods")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        more(book, sheet)
    return output.getvalue()


def through(content, model=CAPITALS, **options):
    written, warnings = translated(content, "xlsx", model, **options)
    return openpyxl.load_workbook(BytesIO(written)).active, warnings


@pytest.mark.parametrize("is_inline", [False, True])
def test_only_cells_of_words_change(is_inline):
    source = workbook([["Red door", 1.5, DAY, "=B1*2", True, "sku-17", "one\r\ntwo"]], constant_memory=is_inline)
    sheet, warnings = through(source)
    assert next(sheet.values)[:6] == ("RED DOOR", 1.5, DAY, "=B1*2", True, "sku-17") and not warnings
    assert sheet["G1"].value == "ONE_x000D_\nTWO"  # as Excel writes a CR
    assert translated(source, "xlsx", ECHO)[0] == source


def test_a_translation_that_looks_like_a_formula_stays_text():
    sheet, _ = through(workbook([["Total"]]), word_by_word(lambda _: "=SUM(A2)"))
    assert (sheet["A1"].value, sheet["A1"].data_type) == ("=SUM(A2)", "s")


def test_rich_text_comments_margins_and_prompts_are_translated():
    def more(book, sheet):
        sheet.write_rich_string("A1", "The ", book.add_format({"bold": True}), "red", " door here")
        sheet.write_comment("A1", "Paint it")
        sheet.set_header("&LFirst draft&RPage &P")
        sheet.data_validation("B1", {"validate": "any", "input_title": "Your name", "input_message": "Type it"})

    written, _ = translated(source := workbook([], more), "xlsx", BACKWARDS)
    sheet = openpyxl.load_workbook(BytesIO(written), rich_text=True).active
    assert str(sheet["A1"].value) == "HERE DOOR RED THE"
    assert [each.text for each in sheet["A1"].value if not isinstance(each, str) and each.font.b] == ["RED"]
    assert (sheet["A1"].comment.text, sheet.oddHeader.left.text, sheet.oddHeader.right.text) == (
        "IT PAINT",
        "DRAFT FIRST",
        "&P PAGE",
    )
    assert sheet.data_validations.dataValidation[0].prompt == "IT TYPE"
    sheet, warnings = through(source, word_by_word(lambda word: word + "o" * 20))
    assert sheet.data_validations.dataValidation[0].promptTitle == "Your name" and "only 32 characters" in warnings[0]


def test_text_that_formulas_and_lists_depend_on_is_kept():
    rows = [["paid", '=COUNTIF(A:A,"<>Paid")'], ["Far too late", '=SEARCH("late",A2)'], ["Maybe", "Never late"]]
    choices = {"validate": "list", "source": ["Yes", "Maybe"]}
    sheet, warnings = through(workbook(rows, lambda _, sheet: sheet.data_validation("A3", choices)))
    assert [*next(sheet.iter_cols(values_only=True)), sheet["B3"].value] == [
        "paid",
        "Far too late",
        "Maybe",
        "NEVER LATE",
    ]
    assert [each.split(":")[0] for each in warnings] == ["Goods!A1", "Goods!A2", "Goods!A3"]


def test_stored_results_follow_and_merged_keys_are_warned_of():
    def more(_, sheet):
        sheet.write_formula("C1", "=VLOOKUP(A1,A1:A2,1,0)", value="Big")

    written, warnings = translated(workbook([["Big"], ["Large"]], more), "xlsx", word_by_word(lambda _: "Gross"))
    file = openpyxl.load_workbook(BytesIO(written), data_only=True)
    assert file.active["C1"].value == "Gross" and file.calculation.fullCalcOnLoad
    assert warnings == ["Goods!A2: “Large” and “Big” now read the same. Check formulas that look it up"]


def test_a_tables_names_follow_its_cells_and_stay_distinct():
    columns = [{"header": "Item", "total_string": "Sum"}, {"header": "Price"}, {"header": "Cost"}, {"header": "Fee"}]
    columns.append({"header": "Tax", "formula": "=[@Price]*2"})
    source = workbook([], lambda _, sheet: sheet.add_table("A1:E3", {"columns": columns, "total_row": True}))
    sheet, warnings = through(source, word_by_word(lambda word: "Kosten" if word in ("Cost", "Fee") else word.upper()))
    table = sheet.tables["Table1"]
    assert table.column_names == list(next(sheet.values)) == ["ITEM", "Price", "Cost", "Fee", "TAX"]
    assert table.tableColumns[0].totalsRowLabel == sheet["A3"].value == "SUM" and len(warnings) == 3


@pytest.mark.parametrize(("columns", "header"), [(["target"], "Target"), (["B"], "TARGET"), (["2"], "TARGET")])
def test_a_picked_column_leaves_the_same_text_in_others(columns, header):
    source = workbook([["Source", "Target"], ["A door", "A door"], ["A wall", "A roof"]])
    assert list(through(source, columns=columns)[0].values) == [
        ("Source", header),
        ("A door", "A DOOR"),
        ("A wall", "A ROOF"),
    ]
    assert translated(source, "xlsx", ECHO, columns=columns)[0] == source


def test_cells_that_do_not_say_where_they_are_are_counted():
    parts = members(workbook([["A door", "A wall"]]))
    parts["xl/worksheets/sheet1.xml"] = (
        parts["xl/worksheets/sheet1.xml"].replace(b' r="A1"', b"").replace(b' r="B1"', b"")
    )
    assert list(through(zipped(parts), columns=["B"])[0].values) == [("A door", "A WALL")]


def test_an_unknown_column_is_refused_with_the_known_ones():
    with pytest.raises(HeedfulError, match=r"no column 'SKU' with text.*one of: Name, Note"):
        through(workbook([["Name", "Note"]]), columns=["Name", "SKU"])


def test_a_right_to_left_target_turns_the_sheet():
    assert through(workbook([["A door"]]), target="ar")[0].sheet_view.rightToLeft


def test_text_stored_as_a_bare_value_is_translated():
    parts, name = members(workbook([["=A2"]])), "xl/worksheets/sheet1.xml"
    parts[name] = parts[name].replace(b'<c r="A1"><f>A2</f><v>0', b'<c r="A1" t="str"><v>Salt &amp; oil')
    assert through(zipped(parts))[0]["A1"].value == "SALT & OIL"


def test_a_pivot_tables_items_follow_their_cells_and_stay_distinct():
    texts, listing = ["North", "Big", "Large"], "xl/_rels/workbook.xml.rels"
    parts = members(workbook([["Region"], *zip(texts)]))
    added = relations(pivotCacheDefinition="cache.xml").partition(">")[2]
    parts[listing] = parts[listing].replace(b"</Relationships>", added.encode())
    items = "".join(f'<s v="{text}"/>' for text in texts)
    field = f'<cacheField name="Region"><sharedItems>{items}<m/></sharedItems></cacheField>'
    parts["xl/cache.xml"] = f'<cache><cacheSource type="worksheet"/>{field}</cache>'
    model = word_by_word(lambda word: "Norden" if word == "North" else "Gross")
    written, warnings = translated(zipped(parts), "xlsx", model)
    assert members(written)["xl/cache.xml"].decode() == parts["xl/cache.xml"].replace("North", "Norden")
    assert "a pivot table names this column" in warnings[0] and "“Big” now reads like another" in warnings[1]


def test_a_model_that_only_evens_out_spaces_changes_nothing():
    source = workbook([["merge area  D5:F7,   hidden area columns D, F-AJ and  rows 5,6 "]])
    assert translated(source, "xlsx", ECHO)[0] == source


def test_the_name_that_heads_a_comment_is_kept():
    parts = members(workbook([], lambda _, sheet: sheet.write_comment("A1", "Paint it", {"author": "Rose"})))
    parts["xl/comments1.xml"] = parts["xl/comments1.xml"].replace(b"<text>", b"<text><r><t>Rose:\n</t></r>")
    assert through(zipped(parts))[0]["A1"].comment.text == "Rose:\nPAINT IT"
