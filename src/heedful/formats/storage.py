"""How a file's bytes become a document, and a document bytes again."""

import re
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import NamedTuple, Protocol, Self

from heedful.core.errors import HeedfulError, UsageError
from heedful.formats import charsets
from heedful.formats.document import Document, TextDocument
from heedful.formats.line_ends import with_line_feeds
from heedful.formats.lines import lines_of

LARGEST = 50_000_000  # bytes, or characters
LARGEST_ZIP = 500_000_000  # bytes

Encoder = Callable[[str], bytes]


class Storage(Protocol):
    def open(self, content: bytes | str, name: str, source: str, target: str, most_segments: int | None) -> Document:
        """With no segments yet. Its format's `find_segments` is given this very object."""

    def in_encoding(self, encoding: str | None) -> Self:
        """Reads bytes in the encoding that the user named."""


class Bytes(NamedTuple):
    may_be_text: bool = True
    named: str | None = None

    def in_encoding(self, encoding: str | None) -> Self:
        return self._replace(named=encoding)

    def open(self, content: bytes | str, name: str, source: str, target: str, most_segments: int | None) -> Document:
        from heedful.formats.rewritten import Rewritten

        if isinstance(content, str):
            if not self.may_be_text:
                raise UsageError(f"{name} is a text, and this format is for files. Give the file")
            content = content.encode()
        return Rewritten(content, name, source, target, most_segments, self.named)


class Text(NamedTuple):
    """One text, which goes back in the encoding that it shows or declares, or else in UTF-8."""

    declared: charsets.Declaration | None = None
    widen: Callable[[str, str], bytes] = str.encode  # writes a text that has outgrown the declared encoding
    named: str | None = None

    def in_encoding(self, encoding: str | None) -> Self:
        return self._replace(named=encoding)

    def open(
        self, content: bytes | str, name: str, source: str, target: str, most_segments: int | None
    ) -> TextDocument:
        text, encode = (content, str.encode) if isinstance(content, str) else self.decode(content, name)
        if len(text) > LARGEST:
            raise HeedfulError(f"{name} has more than {LARGEST:,} characters. Split it")
        text, finish = with_line_feeds(text)
        document = TextDocument(text, name, source, target, most_segments=most_segments, finish=finish, encode=encode)
        if "\0" in text:
            raise document.error(text.index("\0"), "holds a NUL, so it is not text. Check the file and its format")
        return document

    def decode(self, content: bytes, name: str) -> tuple[str, Encoder]:
        encoding, mark = charsets.encoding_of(content, name, self.declared)

        def encode(text: str) -> bytes:
            try:
                return mark + text.encode(encoding)
            except UnicodeEncodeError:
                return mark + self.widen(text, encoding)

        read_as = charsets.read_as(encoding, mark, self.named)
        try:
            return content.removeprefix(mark).decode(read_as), encode
        except UnicodeDecodeError as error:
            before, _ = with_line_feeds(error.object[: error.start].decode(read_as, "replace"))
            line = before.count("\n") + 1
            raise charsets.undecodable(f"{name}, line {line}", error, self.named) from None


class Lines(Text):
    """Goes back as UTF-8 with LF, as it does when it is streamed."""

    def decode(self, content: bytes, name: str) -> tuple[str, Encoder]:
        return "".join(f"{line}\n" for line in lines_of(BytesIO(content), name, self.named)), str.encode


class Zipped:
    """Many parts, each of which says how it is encoded."""

    def in_encoding(self, encoding: str | None) -> Self:
        return self

    def open(self, content: bytes | str, name: str, source: str, target: str, most_segments: int | None) -> Document:
        from heedful.formats.office.archive import Archive

        return Archive(content, name, source, target, most_segments)


def _moved_to_utf8(text: str, _: str) -> bytes:
    return re.sub(charsets.PO_CHARSET, r"\1UTF-8", text, count=1, flags=re.IGNORECASE).encode()


_REFERENCES = partial(str.encode, errors="xmlcharrefreplace")
LINES = Lines()
UNICODE = Text()
ZIP = Zipped()
HTML = Text(charsets.declared_in_html, _REFERENCES)
XML = Text(charsets.declared_in_xml, _REFERENCES)
PO = Text(charsets.declared_in_po, _moved_to_utf8)
