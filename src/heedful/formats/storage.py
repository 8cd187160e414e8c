"""How a file's bytes become a document, and a document bytes again."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Protocol

from heedful.core.errors import HeedfulError
from heedful.formats import charsets
from heedful.formats.document import Document, TextDocument
from heedful.formats.lines import lines_of

LARGEST = 50_000_000  # bytes, or characters

Encoder = Callable[[str], bytes]


class Storage(Protocol):
    def open(self, content: bytes | str, name: str, source: str, target: str, most_segments: int | None) -> Document:
        """With no segments yet. Its format's `find_segments` is given this very object."""


@dataclass(frozen=True)
class Text:
    """One text, which goes back in the encoding that it came in."""

    declared: charsets.Declaration | None = None
    widen: Callable[[str, str], bytes] = str.encode  # writes a text that has outgrown the declared encoding
    needs_line_feeds: bool = False

    def open(
        self, content: bytes | str, name: str, source: str, target: str, most_segments: int | None
    ) -> TextDocument:
        text, encode = (content, str.encode) if isinstance(content, str) else self.decode(content, name)
        if len(text) > LARGEST:
            raise HeedfulError(f"{name} has more than {LARGEST:,} characters. Split it")
        document = TextDocument(text, name, source, target, most_segments=most_segments, encode=encode)
        if "\0" in text:
            raise document.error(text.index("\0"), "holds a NUL, so it is not text. Check the file and its format")
        if self.needs_line_feeds and "\n" not in text and "\r" in text.rstrip():
            raise document.error(0, "lines seem to end in CR alone. Save the file with LF or CRLF line ends")
        return document

    def decode(self, content: bytes, name: str) -> tuple[str, Encoder]:
        encoding, mark = charsets.encoding_of(content, name, self.declared)

        def encode(text: str) -> bytes:
            try:
                return mark + text.encode(encoding)
            except UnicodeEncodeError:
                return mark + self.widen(text, encoding)

        try:
            return content.removeprefix(mark).decode(encoding), encode
        except UnicodeDecodeError as error:
            line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
            raise HeedfulError(f"{name}, line {line}: not valid {encoding.upper()}. Save the file as UTF-8") from None


class Lines(Text):
    """Goes back as UTF-8 with LF, as it does when it is streamed."""

    def decode(self, content: bytes, name: str) -> tuple[str, Encoder]:
        return "".join(f"{line}\n" for line in lines_of(BytesIO(content), name)), str.encode


def _moved_to_utf8(text: str, _: str) -> bytes:
    return re.sub(charsets.PO_CHARSET, r"\1UTF-8", text, count=1, flags=re.IGNORECASE).encode()


_REFERENCES = partial(str.encode, errors="xmlcharrefreplace")
LINES = Lines()
UNICODE = Text()
UNICODE_IN_LINES = Text(needs_line_feeds=True)
HTML = Text(charsets.declared_in_html, _REFERENCES)
XML = Text(charsets.declared_in_xml, _REFERENCES)
PO = Text(charsets.declared_in_po, _moved_to_utf8, needs_line_feeds=True)
