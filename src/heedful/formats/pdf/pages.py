"""What each page holds: lines, pictures and notes."""

import ctypes
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from heedful.formats.pdf.letters import Letters
from heedful.formats.pdf.lines import Box, Page, lines_of
from heedful.formats.rewritten import Rewritten

MOST_PAGES = 10_000
MOST_CHARACTERS = 200_000  # on a page
STAMP_WORDS = 20  # fewer, at the edge of a picture that fills the page, are the stamp on a scan

_LOCK = threading.Lock()  # PDFium allows one thread at a time, whatever the document
_NO_NOTES = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)


def read_pages(document: Rewritten) -> list[Page]:
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(document.content)) as file:
            if len(file) > MOST_PAGES:
                raise document.error(f"it has more than {MOST_PAGES:,} pages. Split it")
            return [_read_page(document, file, index) for index in range(len(file))]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            cure = "Save a copy with no password, as with: qpdf --password=... --decrypt in.pdf out.pdf"
            raise document.error(f"it is encrypted. {cure}") from None
        cure = "Copy it again, or repair it, as with: qpdf in.pdf out.pdf"
        raise document.error(f"it is damaged, or is no PDF. {cure}") from None


def _read_page(document: Rewritten, file: Any, index: int) -> Page:
    with closing(file[index]) as page, closing(page.get_textpage()) as text:
        if text.count_chars() > MOST_CHARACTERS:
            raise document.error(f"page {index + 1} has more than {MOST_CHARACTERS:,} characters. Take it out")
        found = list(Letters(text.raw, text.count_chars()).words())
        left, bottom, right, top = page.get_bbox()
        pictured, dots, drawn = _drawings(page)
        has_notes = any(kind not in _NO_NOTES for kind in _annotations(page.raw))
    is_garbled = 3 * sum(not word.text for word, _ in found) > len(found) > 2  # its fonts do not name their letters
    found = [] if is_garbled else [(word, turns) for word, turns in found if word.text]
    upright = max(range(4), key=Counter(turns for _, turns in found).__getitem__)
    lines = lines_of([word for word, turns in found if turns == upright], dots)
    turned = lines_of([word for word, turns in found if turns != upright], [])
    is_inside = any(abs(line.baseline + (top + bottom) / 2) < 0.42 * (top - bottom) for line in lines)
    is_scan = pictured > (right - left) * (top - bottom) / 2 and len(found) < STAMP_WORDS and not is_inside
    needs_ocr = is_garbled or is_scan or (not found and (pictured > 0 or drawn > 10))
    return Page(index + 1, lines, turned, needs_ocr, has_pictures=pictured > 400, has_notes=has_notes)


def _drawings(page: Any) -> tuple[float, list[Box], int]:
    """The area of the pictures, the shapes that could be bullets, and the number of all shapes."""
    pictured, dots, drawn = 0.0, [], 0
    for index in range(pdfium.FPDFPage_CountObjects(page.raw)):
        thing = pdfium.FPDFPage_GetObject(page.raw, index)
        if (kind := pdfium.FPDFPageObj_GetType(thing)) == pdfium.FPDF_PAGEOBJ_TEXT:
            continue
        edges = [ctypes.c_float() for _ in range(4)]
        pdfium.FPDFPageObj_GetBounds(thing, *edges)
        left, bottom, right, top = (edge.value for edge in edges)
        drawn += 1
        if _has_picture(thing):
            pictured += (right - left) * (top - bottom)
        elif kind == pdfium.FPDF_PAGEOBJ_PATH and 2 < right - left < 8 and abs(right - left - top + bottom) < 1:
            dots.append(Box(left, right, -top, -bottom))
    return pictured, dots, drawn


def _has_picture(thing: Any) -> bool:
    if (kind := pdfium.FPDFPageObj_GetType(thing)) != pdfium.FPDF_PAGEOBJ_FORM:
        return bool(kind == pdfium.FPDF_PAGEOBJ_IMAGE)
    inside = range(pdfium.FPDFFormObj_CountObjects(thing))
    return any(_has_picture(pdfium.FPDFFormObj_GetObject(thing, index)) for index in inside)


def _annotations(page: Any) -> Iterator[int]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        pdfium.FPDFPage_CloseAnnot(annotation)
        yield kind
