"""A PDF has only letters and their places. They become lines, passages and blocks, which are written afresh."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

from heedful.core.errors import require_extra
from heedful.core.results import TranslationWarning
from heedful.formats.document import Results
from heedful.formats.pdf import docx, markup
from heedful.formats.pdf.blocks import Block, Cell, blocks_of
from heedful.formats.pdf.furniture import without_furniture
from heedful.formats.pdf.lines import Page
from heedful.formats.rewritten import Rewritten
from heedful.text.parts import Parts, Segment, has_words

OCR = "Run OCR on it first, as with: ocrmypdf --force-ocr in.pdf out.pdf"


@dataclass
class _Reading:
    blocks: list[Block]
    warnings: list[TranslationWarning]


_in_use = WeakValueDictionary[bytes, _Reading]()  # a file is opened to tell its language, and then again in that one


def find_segments(document: Rewritten) -> None:
    if (reading := _in_use.get(document.content)) is None:
        reading = _in_use[document.content] = _read(document)
    document.warnings += reading.warnings
    indices = {
        cell: document.add(Segment(cell.parts), block.page)
        for block in reading.blocks
        for cell in block.cells
        if block.kind != "code" and has_words(cell.parts)
    }

    def render(results: Results) -> tuple[str, bytes]:
        def translation(cell: Cell) -> Parts:
            return results[indices[cell]] if cell in indices else cell.parts

        done = [block.filled(translation) for block in reading.blocks]
        text = markup.WRITERS.get(document.converted_to, markup.plain)(done, document.target)
        return text, docx.packed(done, document.target) if document.converted_to == ".docx" else text.encode()

    document.render = render


def _read(document: Rewritten) -> _Reading:
    require_extra("pdf", "Reading a PDF", "pypdfium2")
    from heedful.formats.pdf.pages import read_pages

    pages = read_pages(document)
    if all(page.needs_ocr or not page.lines for page in pages):
        raise document.error(f"it has no text that can be read, so it is probably a scan, which needs OCR. {OCR}")
    losses = {
        "no text could be read, so it needs OCR. " + OCR: [page for page in pages if page.needs_ocr],
        "pictures are left out, with any text in them": [p for p in pages if p.has_pictures and not p.needs_ocr],
        "comments and form fields are left out": [page for page in pages if page.has_notes],
    }
    warnings = [
        TranslationWarning("conversion", f"{_named(found)}{message}", found[0].number)
        for message, found in losses.items()
        if found
    ]
    furniture = [Block("paragraph", [[Cell((line.text,))]], page) for page, line in without_furniture(pages)]
    return _Reading([*blocks_of(pages), *furniture], warnings)


def _named(pages: Sequence[Page]) -> str:
    runs: list[list[int]] = []
    for page in pages:
        if runs and runs[-1][1] == page.number - 1:
            runs[-1][1] = page.number
        else:
            runs.append([page.number, page.number])
    listed = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return f"on pages {listed}, " if len(pages) > 1 else ""
