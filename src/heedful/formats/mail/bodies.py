"""A mail's text: out of its transfer encoding and charset, and back into them where it still fits."""

import base64
import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from heedful.formats.document import Results, TextDocument
from heedful.formats.documents import html, prose
from heedful.formats.mail import flowed
from heedful.formats.mail.entities import SEALED, Edit, Entity, Mail
from heedful.text.parts import as_string

LONGEST_LINE = 998  # bytes
_ARMOUR = re.compile(
    r"^-----BEGIN PGP SIGNED MESSAGE-----\n(?:.+\n)*+|^-----BEGIN [A-Z ]+-----\n(?:(?!-----).*\n)*+-----END.*",
    re.MULTILINE,
)
_CHARSET = re.compile(rb'(?i);\s*+charset\*?\s*+=\s*+(?:"[^"]*+"|[^;\s]*+)')


class Body:
    def __init__(self, mail: Mail, entity: Entity) -> None:
        self._mail, self._entity, self._raw = mail, entity, mail.content[entity.body : entity.end]
        self._charset, self._is_html = entity.parameter("charset"), entity.headers.get_content_subtype() == "html"
        whole, line = mail.document, mail.line_of(entity.body)
        text = mail.decoded(self._unwrapped(), self._charset, entity.body).replace("\r\n", "\n")
        self._text = text_document = TextDocument(
            text, f"{whole.name}, the text from line {line}", whole.source, whole.target
        )
        if self._is_html:
            html.find_segments(text_document)
        else:
            self._find_plain(line)
        is_as_it_reads = entity.transfer_encoding not in ("base64", "quoted-printable")
        self._indices = {
            n: whole.add(segment, line + own_line - 1 if is_as_it_reads else line)
            for n, (segment, own_line) in enumerate(zip(text_document.segments, text_document.lines, strict=True))
            if as_string(segment.parts).strip() not in mail.names
        }
        self._written = lru_cache(maxsize=1)(self._write)

    def _unwrapped(self) -> bytes:
        if (encoding := self._entity.transfer_encoding) == "quoted-printable":
            return binascii.a2b_qp(re.sub(rb"=[ \t]++(?=\r?\n)", b"=", self._raw))  # a gateway may pad lines
        if encoding in ("7bit", "8bit", "binary", ""):
            return self._raw
        if encoding == "base64":
            with suppress(binascii.Error):
                return base64.b64decode(self._raw + b"==")
        raise self._mail.error(self._entity.body, f"its text cannot be read as {encoding!r}. Save it again as .eml")

    def _find_plain(self, line: int) -> None:
        document, text = self._text, self._text.text
        if re.search("^-----BEGIN PGP MESSAGE-----$", text, re.MULTILINE):
            raise self._mail.error(self._entity.body, SEALED)
        if "-----BEGIN PGP SIGNED MESSAGE-----" in text:
            self._mail.document.warn(line, "signature", "its PGP signature holds only for the original")
        document.text = _ARMOUR.sub(lambda armour: re.sub(".", "-", armour[0]), text)  # hidden, while text is found
        if self._entity.parameter("format").lower() == "flowed":
            flowed.find_segments(document, deletes_spaces=self._entity.parameter("delsp").lower() == "yes")
        else:
            prose.find_segments(document)
        document.text = text

    def edits(self) -> Iterator[Edit]:
        """One for each piece of what `_write` gives."""
        mail, entity, segments = self._mail, self._entity, self._text.segments
        fields = [mail.field(entity, name) for name in (b"content-type", b"content-transfer-encoding")]
        spans = [*fields, (entity.fields_end, entity.end)]

        def write(piece: int, results: Results) -> bytes:
            own = (results[self._indices[n]] if n in self._indices else each.parts for n, each in enumerate(segments))
            changed = self._written(tuple(own))[piece]
            return mail.content[slice(*spans[piece])] if changed is None else changed

        yield from ((*span, partial(write, piece)) for piece, span in enumerate(spans))

    def _write(self, results: Results) -> tuple[bytes | None, bytes | None, bytes | None]:
        """The fields for the type and the transfer encoding, and all that follows the fields. None is no change."""
        if list(results) == [segment.parts for segment in self._text.segments]:
            return None, None, None
        mail, entity, newline = self._mail, self._entity, self._mail.newline
        written, line = self._text.write(results), mail.line_of(entity.body)
        mail.document.warnings += [replace(each, line=line) for each in written.warnings]
        content, type_field = self._encoded(written.text)
        encoding, encoding_field = entity.transfer_encoding, None
        is_too_long = max(map(len, content.split(b"\n"))) > LONGEST_LINE
        is_too_wide = encoding not in ("8bit", "binary") and not content.isascii()
        if encoding not in ("base64", "quoted-printable") and (is_too_long or is_too_wide):
            encoding, encoding_field = "quoted-printable", b"Content-Transfer-Encoding: quoted-printable" + newline
        if encoding == "base64":
            content = base64.encodebytes(content.replace(b"\n", b"\r\n"))
        elif encoding == "quoted-printable":
            content = binascii.b2a_qp(content.replace(b"\r", b""))
        start, end = mail.field(entity, b"mime-version")
        is_new_to_mime = entity.is_message and start == end and (type_field or encoding_field)
        version = b"MIME-Version: 1.0" + newline if is_new_to_mime else b""
        return type_field, encoding_field, version + newline + content.replace(b"\n", newline)

    def _encoded(self, text: str) -> tuple[bytes, bytes | None]:
        """With a new field for the type, if the text has to move to UTF-8."""
        mail = self._mail
        with suppress(LookupError, ValueError):
            if "\n".encode(charset := self._charset or "ascii") == b"\n" and not mail.document.encoding:
                return text.encode(charset, "xmlcharrefreplace" if self._is_html else "strict"), None
        field = mail.content[slice(*mail.field(self._entity, b"content-type"))] or b"Content-Type: text/plain"
        return text.encode(), _CHARSET.sub(b"", field).rstrip().rstrip(b";") + b"; charset=utf-8" + mail.newline
