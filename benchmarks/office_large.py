"""Writes a large file as office programs do: `python office_large.py TEXT SIZE FILE`. No two of its texts are equal."""

import csv
import random
import sys
import zipfile
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

WORDS_ON_A_PAGE = 500
OOXML = "http://schemas.openxmlformats.org"
ODF = " ".join(
    f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "text", "table")
)
STATES = ["In stock", "Sold out", "On its way"]


def paragraphs(sentences: Sequence[str], pages: int) -> Iterator[list[tuple[str, bool]]]:
    """Each as runs of about six words, as editing leaves them. One in ten is bold."""
    choose, left = random.Random(0), pages * WORDS_ON_A_PAGE
    while left > 0:
        words = escape(" ".join(choose.sample(sentences, 3)), quote=False).split()
        left -= len(words)
        yield [(" ".join(words[start : start + 6]) + " ", choose.random() < 0.1) for start in range(0, len(words), 6)]


def rows(sentences: Sequence[str], count: int) -> Iterator[tuple[int, str, str]]:
    """A number, about three words of its own, and one of a few states. Three more numbers follow in the file."""
    words, seen, choose = " ".join(sentences).split(), set[str](), random.Random(0)
    while len(seen) < count:
        start = choose.randrange(len(words))
        if (text := " ".join(words[start : start + choose.randint(2, 4)])) not in seen:
            seen.add(text)
            yield len(seen), text, choose.choice(STATES)


def relations(**targets: str) -> str:
    kinds = f"{OOXML}/officeDocument/2006/relationships"
    listed = (f'<Relationship Id="{kind}" Type="{kinds}/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{"".join(listed)}</Relationships>'


def save(path: Path, parts: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def docx(sentences: Sequence[str], pages: int, path: Path) -> None:
    def run(text: str, is_bold: bool) -> str:
        look = (
            '<w:rFonts w:ascii="Arial" w:hAnsi="Arial"/>'
            + "<w:b/>" * is_bold
            + '<w:sz w:val="22"/><w:lang w:val="en-GB"/>'
        )
        return f'<w:r w:rsidR="00A1B2C3"><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    opening = '<w:p w:rsidR="00A1B2C3"><w:pPr><w:spacing w:after="120"/><w:jc w:val="both"/></w:pPr>'
    body = "".join(f"{opening}{''.join(run(*each) for each in runs)}</w:p>" for runs in paragraphs(sentences, pages))
    document = f'<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>'
    save(path, {"_rels/.rels": relations(officeDocument="word/document.xml"), "word/document.xml": document})


def odt(sentences: Sequence[str], pages: int, path: Path) -> None:
    def span(text: str, is_bold: bool) -> str:
        return f'<text:span text:style-name="T1">{text}</text:span>' if is_bold else text

    body = "".join(f"<text:p>{''.join(span(*each) for each in runs)}</text:p>" for runs in paragraphs(sentences, pages))
    save_content(path, f"<office:text>{body}</office:text>")


def save_content(path: Path, body: str) -> None:
    content = f"<office:document-content {ODF}><office:body>{body}</office:body></office:document-content>"
    save(path, {"content.xml": content})


def xlsx(sentences: Sequence[str], count: int, path: Path) -> None:
    strings, cells, main = [*STATES], [], f'xmlns="{OOXML}/spreadsheetml/2006/main"'
    for n, text, state in rows(sentences, count):
        cells.append(
            f'<row r="{n}" spans="1:6"><c r="A{n}"><v>{n}</v></c><c r="B{n}" s="1" t="s"><v>{len(strings)}</v></c>'
            f'<c r="C{n}" t="s"><v>{STATES.index(state)}</v></c><c r="D{n}" s="2"><v>{n % 97}</v></c>'
            f'<c r="E{n}" s="2"><v>1.5</v></c><c r="F{n}"><f>D{n}*E{n}</f><v>{n % 97 * 1.5}</v></c></row>'
        )
        strings.append(escape(text, quote=False))
    sheets = '<sheets><sheet name="Goods" sheetId="1" r:id="worksheet"/></sheets>'
    parts = {
        "_rels/.rels": relations(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relations(worksheet="sheet.xml", sharedStrings="strings.xml"),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{OOXML}/officeDocument/2006/relationships">{sheets}</workbook>',
        "xl/sheet.xml": f"<worksheet {main}><sheetData>{''.join(cells)}</sheetData></worksheet>",
        "xl/strings.xml": f"<sst {main}>{''.join(f'<si><t>{text}</t></si>' for text in strings)}</sst>",
    }
    save(path, parts)


def ods(sentences: Sequence[str], count: int, path: Path) -> None:
    def cell(value: str | float) -> str:
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        shown = f"<text:p>{escape(str(value), quote=False)}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{shown}</table:table-cell>"

    cells = ("".join(map(cell, [*row, row[0] % 97, 1.5, row[0] % 97 * 1.5])) for row in rows(sentences, count))
    table = "".join(f"<table:table-row>{each}</table:table-row>" for each in cells)
    save_content(
        path, f'<office:spreadsheet><table:table table:name="Goods">{table}</table:table></office:spreadsheet>'
    )


def plain_table(sentences: Sequence[str], count: int, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([*row, row[0] % 97, 1.5, row[0] % 97 * 1.5] for row in rows(sentences, count))


BUILDERS = {
    "docx": (docx, 300, "pages"),
    "odt": (odt, 300, "pages"),
    "xlsx": (xlsx, 100_000, "rows"),
    "ods": (ods, 100_000, "rows"),
    "csv": (plain_table, 100_000, "rows"),
}

if __name__ == "__main__":
    output = Path(sys.argv[3])
    BUILDERS[output.suffix[1:]][0](Path(sys.argv[1]).read_text("utf-8").splitlines(), int(sys.argv[2]), output)
