"""The words on each page, as PDFium finds them."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import repeat
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from heedful.formats.pdf.lines import SOFT_HYPHEN, Box, Page, Style, Word, lines_of
from heedful.formats.rewritten import Rewritten

MOST_PAGES = 10_000
MOST_CHARACTERS = 200_000  # on a page
STAMP_WORDS = 20  # fewer, at the edge of a picture that fills the page, are the stamp on a scan
LINE_END_HYPHEN = "\x02"  # as PDFium marks it

_LOCK = threading.Lock()  # PDFium allows one thread at a time, whatever the document
_WORD = re.compile(rf"[^\s{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?")
_UNREADABLE = re.compile("[\0-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]")
_RAISED = re.compile(r"(?<=[^\d])\d{1,3}(?=[.,;:)]*$)")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SHAPES = [*range(0xFB00, 0xFB07), *range(0xFB50, 0xFEFD), *range(0x1D400, 0x1D800)]  # ligatures, Arabic, mathematics
_SPELLED = {code: unicodedata.normalize("NFKC", chr(code)) for code in _SHAPES}
_SPELLED[ord(LINE_END_HYPHEN)] = "-"
_FONTS: dict[Style, str] = {
    "code": r"mono(?!type)|courier|consol|typewriter|menlo|monaco|nimbusmon|(?:source|fira)code|(?:cm\w{0,2}|sf|x)tt",
    "bold": r"bold|black|heavy|demi|-medi(?!um)|-bd|cmbx|sfbx|cmb\d|(?:libertine|biolinum)[to]?[bz]",
    "italic": r"ital|obli|cmti|cmsl|sfti|-it$|(?:libertine|biolinum)[to]?i",
}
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
        found = list(_words(text.raw, text.count_chars()))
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


def _words(text: Any, count: int) -> Iterator[tuple[Word, int]]:
    """Each with its quarter turns, or 4 if it lies aslant. Its place is measured as if it were upright."""
    characters, looks = _characters(text, count), dict[bytes, tuple[float, int, float, Style]]()
    matrix, box, font = pdfium.FS_MATRIX(), pdfium.FS_RECTF(), ctypes.create_string_buffer(128)
    x, y = ctypes.c_double(), ctypes.c_double()

    def size_at(index: int) -> float:
        pdfium.FPDFText_GetMatrix(text, index, matrix)
        return abs(pdfium.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)

    def baseline_at(index: int, turns: int) -> float:
        pdfium.FPDFText_GetCharOrigin(text, index, x, y)
        return (-y.value, x.value, y.value, -x.value)[turns % 4]

    def edges_at(index: int, turns: int) -> tuple[float, float]:
        pdfium.FPDFText_GetLooseCharBox(text, index, box)
        low, high = (box.bottom, box.top) if turns % 2 else (box.left, box.right)
        return (-high, -low) if turns in (2, 3) else (low, high)

    def look_at(index: int) -> tuple[float, int, float, Style]:
        """The size, turns, baseline and style, which hold for all that is drawn in one go."""
        if (drawn := bytes(pdfium.FPDFText_GetTextObject(text, index))) not in looks:
            size = size_at(index)
            angle = math.atan2(matrix.b, matrix.a)
            eighths = round(angle * 4 / math.pi) % 8 if math.isfinite(angle) else 0
            turns, font.value = 4 if eighths % 2 else eighths // 2, b""
            pdfium.FPDFText_GetFontInfo(text, index, font, len(font), None)
            looks[drawn] = round(size, 1), turns, baseline_at(index, turns), _style(font.value)
        return looks[drawn]

    for match in _WORD.finditer(characters):
        word, first, last = match[0], match.start(), match.end() - 1
        size, turns, baseline, style = look_at((first + last) // 2)
        if not word.isalpha() and (mark := _RAISED.search(word)):
            own, base = baseline_at(first + mark.start(), turns), baseline_at(first, turns)
            if own < base - size / 5:
                word, baseline = word[: mark.start()] + mark[0].translate(_SUPERSCRIPTS) + word[mark.end() :], base
                size = look_at(first)[0]
        edges = edges_at(first, turns) + edges_at(last, turns)
        if 0.5 < size < 10_000 and math.isfinite(baseline + sum(edges)):
            yield Word(_cleaned(word), min(edges), max(edges), baseline, size, style), turns


def _characters(text: Any, count: int) -> str:
    """One for each index. The call that gives them all at once leaves some kinds out."""
    units = (ctypes.c_ushort * (2 * count + 1))()
    if pdfium.FPDFText_GetText(text, 0, count, units) == count + 1:
        whole = bytes(units)[: 2 * count].decode("utf-16-le", "replace")
        if len(whole) == count:
            return whole.replace("\ufffe", LINE_END_HYPHEN)
    codes = map(pdfium.FPDFText_GetUnicode, repeat(text), range(count))
    return "".join([chr(code) if code < 0x110000 else "\0" for code in codes])


def _cleaned(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    if len(word) == 1 and "\ue000" <= word <= "\uf8ff":  # as Word writes its bullets
        return "•"
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_SPELLED)
    return _UNREADABLE.sub("", word[:-1].replace(SOFT_HYPHEN, "") + word[-1:])


@lru_cache(maxsize=256)
def _style(font: bytes) -> Style:
    name = font.decode("latin-1").rpartition("+")[2].lower()
    return next((style for style, pattern in _FONTS.items() if re.search(pattern, name)), "")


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
