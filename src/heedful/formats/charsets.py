"""Which encoding some bytes are in."""

import codecs
import json
import re
from collections.abc import Callable
from contextlib import suppress
from xml.parsers import expat

from heedful.core.errors import HeedfulError, UsageError

Declaration = Callable[[bytes], str | None]  # the charset that a file's opening names

OPENING = 1 << 16  # bytes
UNNAMED = ""  # as an encoding: the user could have named one, so an error says how. With None there is no way to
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

    said = html_body_declared_encoding(opening)
    # Browsers read ASCII as Windows-1252, which we must not write. Renaming it shows whether it was the label.
    if said != html_body_declared_encoding(re.sub(rb"(?i)(us-)?ascii", b"utf-8", opening)):
        said = "ascii"
    return declared_in_xml(opening) or said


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
    if not (encoding := _codec(said)):
        raise HeedfulError(f"{name}: its charset {said} is unknown. Convert the file to UTF-8")
    is_untrue = encoding.startswith(("utf-16", "utf-32")) or (encoding == "ascii" and not content.isascii())
    return shown if is_untrue else encoding, b""


def _codec(said: str) -> str | None:
    with suppress(LookupError, ValueError, TypeError):
        if (encoding := codecs.lookup(said).name) not in NOT_CHARSETS:
            "".encode(encoding)  # refuses base64 and the like
            return encoding
    return None


def named_encoding(said: str | None) -> str:
    """What the user gave as the encoding of the input."""
    if said is None:
        return UNNAMED
    if not (encoding := _codec(said)):
        raise UsageError(f"the encoding {said!r} is unknown. Give one like cp1252, latin-2, shift_jis or gb18030")
    return f"{encoding}-le" if encoding in ("utf-16", "utf-32") else encoding


def read_as(found: str, mark: bytes, named: str | None) -> str:
    """The user's word outranks the file's declaration, but not its first bytes."""
    return found if not named or mark or found.startswith(("utf-16", "utf-32")) else named


def undecodable(place: str, error: UnicodeDecodeError, named: str | None) -> HeedfulError:
    encoding = named if named and error.encoding == "charmap" else error.encoding
    cure = "Check --encoding" if named else "Save it as UTF-8"
    if named == UNNAMED:
        cure += ", or name its encoding, as in --encoding cp1252 (in Python: encoding)"
    label = "in its charset" if encoding == "charmap" else encoding.upper()
    return HeedfulError(f"{place}: not valid {label} (byte 0x{error.object[error.start]:02X}). {cure}")
