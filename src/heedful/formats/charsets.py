"""Which encoding some bytes are in."""

import codecs
import json
import re
from collections.abc import Callable
from contextlib import suppress
from xml.parsers import expat

from heedful.core.errors import HeedfulError

Declaration = Callable[[bytes], str | None]  # the charset that a file's opening names

OPENING = 1 << 16  # bytes
PO_CHARSET = r'(Content-Type:[^"]*charset=)(?!CHARSET)([\w.:-]+)'  # CHARSET is a template's blank
NOT_CHARSETS = ("undefined", "idna", "punycode", "unicode-escape", "raw-unicode-escape")  # though Python has them


def declared_in_xml(opening: bytes) -> str | None:
    said, parser = list[str | None](), expat.ParserCreate("utf-8")
    parser.XmlDeclHandler = lambda _version, encoding, _standalone: said.append(encoding)
    with suppress(expat.ExpatError):
        parser.Parse(opening.lstrip()[:200])
    return said[0] if said else None


def declared_in_html(opening: bytes) -> str | None:
    from w3lib.encoding import html_body_declared_encoding

    if re.search(rb"<meta[^<>]+charset\W+(us-)?ascii", opening, re.IGNORECASE):  # browsers widen it, but we must not
        return "ascii"
    return declared_in_xml(opening) or html_body_declared_encoding(opening)


def declared_in_po(opening: bytes) -> str | None:
    said = re.search(PO_CHARSET, opening.decode("latin-1"), re.IGNORECASE | re.ASCII)
    return said[2] if said else None


def encoding_of(content: bytes, name: str, declared: Declaration | None = None) -> tuple[str, bytes]:
    """The encoding and its byte order mark. What the first bytes show outranks what the file declares."""
    shown = json.detect_encoding(content).removesuffix("-sig")  # any text's, though it lives in json
    if shown in ("utf-16", "utf-32"):  # these would be written back in the machine's byte order
        shown += "-le" if content.startswith(b"\xff") else "-be"
    if content.startswith(mark := "\ufeff".encode(shown)):
        return shown, mark
    if shown != "utf-8" or not declared:
        return shown, b""
    said = declared(content[:OPENING]) or shown
    try:
        encoding = codecs.lookup(said).name
        if encoding in NOT_CHARSETS:
            raise LookupError
        "".encode(encoding)  # refuses base64 and the like
    except LookupError:
        raise HeedfulError(f"{name}: its charset {said} is unknown. Convert the file to UTF-8") from None
    is_untrue = encoding.startswith(("utf-16", "utf-32")) or (encoding == "ascii" and not content.isascii())
    return shown if is_untrue else encoding, b""
