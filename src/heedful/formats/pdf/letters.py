"""A page's letters, as PDFium finds them, and the words that they make."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, repeat
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from heedful.formats.pdf.direction import RIGHT_TO_LEFT, Glyph, as_typed, is_mostly_right_to_left
from heedful.formats.pdf.lines import SOFT_HYPHEN, Style, Word

LINE_END_HYPHEN = "\x02"  # as PDFium marks it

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


class Look(NamedTuple):
    size: float
    turns: int  # quarters, or 4 if it lies aslant
    baseline: float
    style: Style


class Letters:
    """Places are measured as if each were upright."""

    def __init__(self, text: Any, count: int) -> None:
        self._text, self._characters, self._looks = text, _characters(text, count), dict[bytes, Look]()
        self._box = pdfium.FS_RECTF()

    def words(self) -> Iterator[tuple[Word, int]]:
        """Each with its turns."""
        characters = self._characters
        indices: Sequence[int] = range(len(characters))
        if is_reordered := RIGHT_TO_LEFT.search(characters):
            typed = list(self._as_typed())
            characters, indices = "".join(each for each, _ in typed), [index for _, index in typed]
        for match in _WORD.finditer(characters):
            word, own = match[0], indices[match.start() : match.end()]
            size, turns, baseline, style = self._look(own[(len(own) - 1) // 2])
            if not word.isalpha() and (mark := _RAISED.search(word)):
                first = self._look(own[0])
                if self._look(own[mark.start()]).baseline < first.baseline - size / 5:
                    word = word[: mark.start()] + mark[0].translate(_SUPERSCRIPTS) + word[mark.end() :]
                    size, baseline = first.size, first.baseline
            outermost = own if is_reordered else (own[0], own[-1])
            edges = [edge for index in outermost for edge in self._edges(index, turns)]
            if 0.5 < size < 10_000 and math.isfinite(baseline + sum(edges)):
                yield Word(_cleaned(word), min(edges), max(edges), baseline, size, style), turns

    def _as_typed(self) -> Iterator[tuple[str, int]]:
        """Each character with its index."""
        is_from_the_right = is_mostly_right_to_left(self._characters)
        pieces = re.finditer(r"\S.*\n?", self._characters)  # PDFium may cut a line where its direction changes
        for _, line in groupby(pieces, lambda piece: f"{self._look(piece.start()).baseline:.0f}"):
            found = [(each, index) for piece in line for index, each in enumerate(piece[0], piece.start())]
            if look := next((self._look(index) for each, index in found if RIGHT_TO_LEFT.match(each)), None):
                glyphs = [Glyph(each, *self._edges(index, look.turns), index) for each, index in found]
                glyphs = as_typed(glyphs, look.size, is_from_the_right=is_from_the_right)
                found = [*((each, glyph.number) for glyph in glyphs for each in glyph.text), ("\n", 0)]
            yield from found

    def _edges(self, index: int, turns: int) -> tuple[float, float]:
        pdfium.FPDFText_GetLooseCharBox(self._text, index, box := self._box)
        low, high = (box.bottom, box.top) if turns % 2 else (box.left, box.right)
        return (-high, -low) if turns in (2, 3) else (low, high)

    def _look(self, index: int) -> Look:
        """It holds for all that is drawn in one go."""
        if (drawn := bytes(pdfium.FPDFText_GetTextObject(self._text, index))) not in self._looks:
            self._looks[drawn] = _look_of(self._text, index)
        return self._looks[drawn]


def _look_of(text: Any, index: int) -> Look:
    matrix, font, x, y = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128), ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetMatrix(text, index, matrix)
    pdfium.FPDFText_GetFontInfo(text, index, font, len(font), None)
    pdfium.FPDFText_GetCharOrigin(text, index, x, y)
    size = abs(pdfium.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    angle = math.atan2(matrix.b, matrix.a)
    eighths = round(angle * 4 / math.pi) % 8 if math.isfinite(angle) else 0
    turns = 4 if eighths % 2 else eighths // 2
    return Look(round(size, 1), turns, (-y.value, x.value, y.value, -x.value)[turns % 4], _style(font.value))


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
