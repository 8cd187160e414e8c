"""Blocks as a new Word document."""

from collections.abc import Sequence
from html import escape
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from heedful.core.languages import is_right_to_left
from heedful.formats.pdf.blocks import DEEPEST, Block
from heedful.formats.pdf.markup import runs_of
from heedful.formats.xml import escaped
from heedful.text.parts import Parts

_SCHEMAS = "http://schemas.openxmlformats.org"
_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_MONOSPACED = '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>'
_LOOKS = {"bold": "<w:b/><w:bCs/>", "italic": "<w:i/><w:iCs/>", "code": _MONOSPACED}
_HEADING_SIZES = [36, 30, 26, 24, 22, 22]  # half points
_SIDES = ["top", "left", "bottom", "right", "insideH", "insideV"]
INDENT, TEXT_WIDTH = 480, 9000  # twentieths of a point


def packed(blocks: Sequence[Block], language: str) -> bytes:
    is_mirrored = bool(language) and is_right_to_left(language)
    body = "".join(_block(block, is_mirrored) for block in blocks)
    margins = "".join(f' w:{side}="1440"' for side in _SIDES[:4]) + ' w:header="720" w:footer="720" w:gutter="0"'
    page = f'<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar{margins}/></w:sectPr>'
    parts = {"document": f"<w:body>{body}{page}</w:body>", "styles": _styles(language), "numbering": _bullets()}
    kinds = {"document": "document.main", "styles": "styles", "numbering": "numbering"}
    types = "".join(
        f'<Override PartName="/word/{n}.xml" ContentType="{_WORD_TYPE}.{k}+xml"/>' for n, k in kinds.items()
    )
    types = f'<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}'
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{types}</Types>',
        "_rels/.rels": _relationships(officeDocument="word/document.xml"),
        "word/_rels/document.xml.rels": _relationships(styles="styles.xml", numbering="numbering.xml"),
    }
    for name, xml in parts.items():
        files[f"word/{name}.xml"] = f'<w:{name} xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main">{xml}</w:{name}>'
    with ZipFile(content := BytesIO(), "w") as archive:
        for name, xml in files.items():  # with no date, so that the bytes are always the same
            archive.writestr(ZipInfo(name), f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}', ZIP_DEFLATED)
    return content.getvalue()


def _relationships(**targets: str) -> str:
    links = "".join(
        f'<Relationship Id="{kind}" Type="{_SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _styles(language: str) -> str:
    def style(name: str, paragraph: str, run: str) -> str:
        opening = f'<w:style w:type="paragraph" w:styleId="{name.title().replace(" ", "")}"><w:name w:val="{name}"/>'
        return (
            f'{opening}<w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>{paragraph}</w:pPr><w:rPr>{run}</w:rPr></w:style>'
        )

    proofing = '<w:lang w:val="{0}" w:eastAsia="{0}" w:bidi="{0}"/>'.format(escape(language)) if language else ""
    font = f'<w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/><w:szCs w:val="22"/>{proofing}'
    styles = [
        f"<w:docDefaults><w:rPrDefault><w:rPr>{font}</w:rPr></w:rPrDefault>",
        '<w:pPrDefault><w:pPr><w:spacing w:after="120"/></w:pPr></w:pPrDefault></w:docDefaults>',
        '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style>',
        style("Code", "", f'{_MONOSPACED}<w:noProof/><w:sz w:val="18"/>'),
    ]
    for level, size in enumerate(_HEADING_SIZES):
        paragraph = f'<w:keepNext/><w:spacing w:before="280"/><w:outlineLvl w:val="{level}"/>'
        run = f'{_LOOKS["bold"]}<w:sz w:val="{size}"/><w:szCs w:val="{size}"/>'
        styles.append(style(f"heading {level + 1}", paragraph, run))
    return "".join(styles)


def _indented(level: int) -> str:
    return f'<w:ind w:left="{INDENT * level}" w:hanging="{INDENT}"/>'


def _bullets() -> str:
    bullet = '<w:numFmt w:val="bullet"/><w:lvlText w:val="•"/>'
    levels = "".join(f'<w:lvl w:ilvl="{n}">{bullet}<w:pPr>{_indented(n + 1)}</w:pPr></w:lvl>' for n in range(DEEPEST))
    used = '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    return f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>{used}'


def _block(block: Block, is_mirrored: bool) -> str:
    """An item keeps its own label, since the text may refer to it."""
    if block.kind == "table":
        return _table(block, is_mirrored)
    if block.kind == "code":
        return _paragraph(block.parts, False, '<w:pStyle w:val="Code"/>')
    if block.kind == "heading":
        label = block.label and f"{block.label} "
        return _paragraph((label, *block.parts), is_mirrored, f'<w:pStyle w:val="Heading{block.level}"/>')
    if block.label:
        return _paragraph((f"{block.label}\t", *block.parts), is_mirrored, indent=_indented(block.level))
    bullet = f'<w:numPr><w:ilvl w:val="{block.level - 1}"/><w:numId w:val="1"/></w:numPr>'
    return _paragraph(block.parts, is_mirrored, bullet if block.kind == "item" else "")


def _table(block: Block, is_mirrored: bool) -> str:
    borders = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="BBBBBB"/>' for side in _SIDES)
    looks = f'<w:tblW w:w="{TEXT_WIDTH}" w:type="dxa"/><w:tblBorders>{borders}</w:tblBorders>'
    grid = f'<w:gridCol w:w="{TEXT_WIDTH // len(block.rows[0])}"/>' * len(block.rows[0])
    rows = ("".join(f"<w:tc>{_paragraph(cell.parts, is_mirrored)}</w:tc>" for cell in row) for row in block.rows)
    head = f"<w:tblPr>{'<w:bidiVisual/>' if is_mirrored else ''}{looks}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>"
    return f"<w:tbl>{head}{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl><w:p/>"


def _paragraph(parts: Parts, is_mirrored: bool, kind: str = "", indent: str = "") -> str:
    opening, runs = '<w:t xml:space="preserve">', []
    for text, style in runs_of(parts):
        looks = _LOOKS.get(style, "") + ("<w:rtl/>" if is_mirrored and style != "code" else "")
        text = escaped(text.replace("\r", ""))
        text = text.replace("\n", f"</w:t><w:br/>{opening}").replace("\t", f"</w:t><w:tab/>{opening}")
        runs.append(f"<w:r><w:rPr>{looks}</w:rPr>{opening}{text}</w:t></w:r>")
    return f"<w:p><w:pPr>{kind}{'<w:bidi/>' if is_mirrored else ''}{indent}</w:pPr>{''.join(runs)}</w:p>"
