"""gettext's compiled catalogues. Python's own reader hides its entries, and drops the English plurals."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.formats import charsets
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.registry import read_file
from heedful.text.bitext import Unit, message_units

BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
MOST_SHARING = 10  # entries may point to the same bytes, but not hold more than this many times the file


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    """A plural entry gives its singular and its first plural."""
    return (unit[:2] for unit in read_units(path, languages, most_forms=2))


def read_units(path: Path, languages: Languages, most_forms: int | None = None) -> Iterator[Unit]:
    entries = dict(_entries(read_file(path), path))
    header = entries.pop(b"", b"")
    encoding, _ = charsets.encoding_of(b"header\n" + header, str(path), charsets.declared_in_po)
    fields = dict(re.findall(r"^([\w-]+):[ \t]*(\S*)", header.decode("latin-1"), re.MULTILINE))
    is_reversed = languages.is_catalogue_reversed(path, fields.get("X-Source-Language"), fields.get("Language"))
    for number, (original, translated) in enumerate(entries.items(), 1):
        try:
            context, _, texts = original.decode(encoding).rpartition("\x04")
            translations = translated.decode(encoding)
        except UnicodeDecodeError as error:
            raise charsets.undecodable(f"{path}, entry {number}", error, None) from None
        for unit in message_units(context, texts.split("\0"), translations.split("\0")[:most_forms]):
            yield unit.reversed() if is_reversed else unit


def _entries(content: bytes, path: Path) -> Iterator[tuple[bytes, bytes]]:
    if not (order := BYTE_ORDERS.get(content[:4])):
        raise HeedfulError(f"{path} is not a compiled gettext catalogue. Check the file and its extension")
    damaged = HeedfulError(f"{path} is cut short or damaged. Copy it again, or compile it again with msgfmt")
    room = MOST_SHARING * len(content)

    def string(table: int, index: int) -> bytes:
        nonlocal room
        length, start = struct.unpack_from(f"{order}2I", content, table + 8 * index)
        room -= length + 1
        if start + length > len(content) or room < 0:
            raise damaged
        return content[start : start + length]

    try:
        count, originals, translations = struct.unpack_from(f"{order}3I", content, 8)
        for index in range(count):
            yield string(originals, index), string(translations, index)
    except struct.error:
        raise damaged from None
