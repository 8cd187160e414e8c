"""Where a mail's parts and header fields lie. Python's email package reads them, but gives no offsets."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesHeaderParser
from email.policy import default
from functools import cached_property

from w3lib.encoding import resolve_encoding

from heedful.core.errors import HeedfulError
from heedful.formats import charsets
from heedful.formats.document import Results
from heedful.formats.rewritten import Rewritten

LONGEST_FIELD = 20_000  # bytes, of one that is read
SEALED = "it is encrypted, or wrapped in its signature. Open it in your mail program, and save a decrypted copy"

_FOLDED = rb"[^\n]*+(?:\n[ \t][^\n]*+)*+(?:\n|\Z)"
_FIELDS = re.compile(rb"(?:From [^\n]*+\n)?(?:[!-9;-~]++[ \t]*+:%s)*+" % _FOLDED)
_READ = [b"content-type", b"content-transfer-encoding", b"content-disposition"]

Edit = tuple[int, int, Callable[[Results], bytes]]


@dataclass
class Entity:
    start: int
    fields_end: int
    body: int
    end: int
    is_message: bool
    headers: Message

    @property
    def is_attachment(self) -> bool:
        is_named = self.headers.get_param("name") or self.headers.get_param("filename", header="content-disposition")
        is_text = self.headers.get_content_maintype() == "text"
        return self.headers.get_content_disposition() == "attachment" or (is_text and bool(is_named))

    @property
    def transfer_encoding(self) -> str:
        return str(self.headers.get("content-transfer-encoding", "7bit")).partition("(")[0].strip().lower()

    def parameter(self, name: str) -> str:
        value = self.headers.get_param(name, "")
        return value[2] if isinstance(value, tuple) else value


def header_text(value: str) -> str:
    """With its encoded words read, on one line. What is not in its charset becomes U+FFFD."""
    try:
        return " ".join(str(default.header_factory("text", " ".join(value.split()))).split())
    except UnicodeError:
        return f"{value.strip()}\ufffd"


class Mail:
    def __init__(self, document: Rewritten) -> None:
        self.document, self.content = document, document.content
        self.newline = b"\r\n" if self.content.partition(b"\n")[0].endswith(b"\r") else b"\n"
        self._line_starts = [0, *(match.end() for match in re.finditer(b"\n", self.content))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def error(self, offset: int, message: str) -> HeedfulError:
        return HeedfulError(f"{self.document.name}, line {self.line_of(offset)}: {message}")

    def whole(self) -> Entity:
        start = len(self.content) - len(self.content.removeprefix(b"\xef\xbb\xbf").lstrip())
        entity = self.entity(start, len(self.content), is_message=True)
        if entity.fields_end == start or b"\r" in self.content[start : entity.fields_end].replace(b"\r\n", b""):
            raise self.error(start, "expected a mail's headers, like From: and Subject:. Save it again as .eml")
        return entity

    @cached_property
    def names(self) -> set[str]:
        """That the sender may sign with. A model makes up words for a name that stands alone."""
        whole = self.whole()
        field = self.content[slice(*self.field(whole, b"from"))].decode(errors="replace").partition(":")[2]
        name = header_text(field).rpartition("<")[0].strip(' "')
        name = " ".join(reversed(name.split(", ")))  # Smith, Ann
        return {name, *name.split()[:1]}

    def entity(self, start: int, end: int, *, is_message: bool = False) -> Entity:
        fields = _FIELDS.match(self.content, start, end)
        assert fields
        blank = re.compile(rb"(?:\r?\n)?").match(self.content, fields.end(), end)
        assert blank
        entity = Entity(start, fields.end(), blank.end(), end, is_message, Message())
        if not blank[0] and entity.body < end and fields[0]:
            raise self.error(entity.body, "expected a header, or a blank line before the text. Save it again as .eml")
        read = b"".join(self.content[slice(*self.field(entity, name))] for name in _READ)
        entity.headers = BytesHeaderParser().parsebytes(re.sub(rb"(?m)^([\w-]+)[ \t]+:", rb"\1:", read))
        try:
            for name in _READ:
                entity.headers.get_params(header=name.decode())
        except (TypeError, ValueError):  # as for a name that is given both whole and in numbered pieces
            raise self.error(start, "a header's parameters cannot be read. Save it again as .eml") from None
        return entity

    def field(self, entity: Entity, name: bytes) -> tuple[int, int]:
        """With its line's end. A missing one lies, empty, after the others."""
        pattern = re.compile(rb"(?im)(?:^|(?<=\xef\xbb\xbf))%s[ \t]*:%s" % (name, _FOLDED))
        found = pattern.search(self.content, entity.start, entity.fields_end)
        if found and len(found[0]) > LONGEST_FIELD:
            raise self.error(found.start(), f"a header has more than {LONGEST_FIELD:,} bytes. Shorten it")
        return found.span() if found else (entity.fields_end, entity.fields_end)

    def parts(self, entity: Entity) -> Iterator[Entity]:
        boundary = re.escape(entity.parameter("boundary").rstrip().encode(errors="replace"))
        start, are_mails = None, entity.headers.get_content_subtype() == "digest"
        for line in re.compile(rb"(?m)^--%s(--)?[ \t]*+\r?$\n?" % boundary).finditer(
            self.content, entity.body, entity.end
        ):
            if start is not None:
                end = line.start() - (2 if self.content.endswith(b"\r\n", 0, line.start()) else 1)
                part = self.entity(start, max(start, end))
                part.headers.set_default_type("message/rfc822" if are_mails else "text/plain")
                yield part
            if line[1]:
                return
            start = line.end()
        if start is None:
            raise self.error(entity.start, "its parts lack the boundary that its header names. Save it again as .eml")
        yield self.entity(start, entity.end)

    def decoded(self, content: bytes, charset: str | None, offset: int) -> str:
        """Mail programs read a charset's name as browsers do. What claims ASCII is often UTF-8."""
        named = self.document.encoding
        is_stated = charset and charset.lower() not in ("us-ascii", "ascii")
        encoding = named or (resolve_encoding(charset.replace("-8-i", "-8")) if charset and is_stated else "utf-8")
        try:
            return content.decode(encoding or "unknown").encode(errors="replace").decode()  # UTF-7 allows half a pair
        except UnicodeDecodeError as error:
            raise charsets.undecodable(f"{self.document.name}, line {self.line_of(offset)}", error, named) from None
        except (LookupError, ValueError):
            raise self.error(offset, f"its charset {charset!r} is unknown. Name one with --encoding") from None
