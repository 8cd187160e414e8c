"""A mail's subject and bodies. Every other byte stays: headers, boundaries and attachments."""

import re
from collections.abc import Iterator
from email.header import Header
from functools import partial

from heedful.formats.document import Results
from heedful.formats.mail.bodies import Body
from heedful.formats.mail.entities import SEALED, Edit, Entity, Mail, header_text
from heedful.formats.rewritten import Rewritten
from heedful.text.parts import Segment, as_string, has_words

DEEPEST = 50
_PREFIXES = re.compile(
    r"(?:\s*+(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|res|enc|antw|odp)(?:\[\d+\])? ?:|\[[^\]]*+\]))*+\s*", re.I
)
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def find_segments(document: Rewritten) -> None:
    mail = Mail(document)
    edits = sorted(_edits(mail, mail.whole(), 0), key=lambda edit: edit[:2])

    def render(results: Results) -> tuple[str, bytes]:
        pieces, done = [], 0
        for start, end, write in edits:
            pieces += [document.content[done:start], write(results)]
            done = end
        content = b"".join([*pieces, document.content[done:]])
        return content.decode(errors="replace"), content

    document.render = render


def _edits(mail: Mail, entity: Entity, depth: int) -> Iterator[Edit]:
    document, kind, line = mail.document, entity.headers.get_content_type(), mail.line_of(entity.start)
    if depth > DEEPEST:
        raise mail.error(entity.start, f"its parts are nested more than {DEEPEST} deep. Save the inner mail alone")
    if kind in _SEALED and depth == 0:
        raise document.error(SEALED)
    if entity.is_message:
        yield from _subject(mail, entity)
    if kind in _SEALED:
        document.warn(line, "untranslated", "an encrypted part was left as it is")
    elif depth and entity.is_attachment:
        return
    elif kind in ("text/plain", "text/html"):
        yield from Body(mail, entity).edits()
    elif kind == "message/rfc822" and entity.transfer_encoding not in ("base64", "quoted-printable"):
        yield from _edits(mail, mail.entity(entity.body, entity.end, is_message=True), depth + 1)
    elif kind.startswith("multipart/"):
        first = len(document.segments)
        for part in mail.parts(entity):
            yield from _edits(mail, part, depth + 1)
        if kind == "multipart/signed" and (signed := range(first, len(document.segments))):
            document.warn(line, "signature", "its signature holds only for the original, and is now a plain attachment")
            yield *mail.field(entity, b"content-type"), partial(_unsigned, mail, entity, signed)
    elif kind.startswith("text/") or depth == 0:
        document.warn(line, "untranslated", f"a part of type {kind} was left as it is")


def _unsigned(mail: Mail, entity: Entity, signed: range, results: Results) -> bytes:
    """Or a mail program would report that somebody has tampered with it."""
    field = mail.content[slice(*mail.field(entity, b"content-type"))]
    is_same = all(results[index] == mail.document.segments[index].parts for index in signed)
    return field if is_same else re.sub(rb"(?i)multipart/signed", b"multipart/mixed", field)


def _subject(mail: Mail, entity: Entity) -> Iterator[Edit]:
    start, end = mail.field(entity, b"subject")
    field = mail.content[start:end]
    subject = header_text(mail.decoded(field.partition(b":")[2], None, start))
    words = _PREFIXES.sub("", subject, count=1)
    if not has_words([words]):
        return
    if "\ufffd" in words:
        mail.document.warn(mail.line_of(start), "untranslated", "the subject is not in its charset, and stays as it is")
        return
    index = mail.document.add(Segment((words,)), mail.line_of(start))

    def write(results: Results) -> bytes:
        if results[index] == (words,):
            return field
        text = " ".join((subject.removesuffix(words) + as_string(results[index])).split())
        charset = "us-ascii" if text.isascii() and text.isprintable() and "=?" not in text else "utf-8"
        folded = Header(text, charset, header_name="Subject").encode(linesep=mail.newline.decode())
        return b"Subject: " + folded.encode() + mail.newline

    yield start, end, write
