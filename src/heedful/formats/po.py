"""gettext catalogues."""

import codecs
import logging
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polib

from heedful.errors import HeedfulError
from heedful.formats.lines import encoding_of, read_whole
from heedful.formats.pairs import Languages, TextPair
from heedful.languages import base_language

log = logging.getLogger(__name__)


def decode(content: bytes, path: Path) -> str:
    """A byte order mark outranks the header's charset."""
    encoding, mark = encoding_of(content)
    declared = re.search(rb'Content-Type:[^"]*charset=([\w.:-]+)', content, re.IGNORECASE)
    if encoding == "utf-8" and not mark and declared and declared[1].upper() not in (b"CHARSET", b"ASCII"):
        encoding = declared[1].decode()
    try:
        return content.removeprefix(mark).decode(codecs.lookup(encoding).name)
    except LookupError:
        raise HeedfulError(f"{path}: the header's charset {encoding} is unknown. Convert the file to UTF-8") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HeedfulError(f"{path}, line {line}: not valid {encoding}. Correct the header's charset") from None


def parse(text: str, path: Path) -> polib.POFile:
    # polib wants spaces that gettext does not, and takes the last letter of an unclosed string for its quote.
    text = re.sub(r"^[ \t]*+(#~\|?+|#[,:.|]?+|msg[\w\[\]]++)(?=\S)", r"\1 ", text, flags=re.MULTILINE)
    if unclosed := re.search(r'^[ \t]*(?:msg\S+[ \t]+)?"(?:[^"\\\n]|\\.)*+\\?$', text, re.MULTILINE):
        line = text.count("\n", 0, unclosed.start()) + 1
        raise HeedfulError(f"{path}, line {line}: a string has no closing quote. Repair it, or copy the file again")
    # polib takes any line of a string for a path, and splits a string at U+2028, so it gets a file.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "catalogue.po"
        copy.write_text(text, encoding="utf-8", newline="")
        try:
            return polib.pofile(str(copy), encoding="utf-8")
        except (OSError, ValueError, IndexError) as error:
            place = re.search(r"\(line (\d+)\)", str(error))
            raise HeedfulError(
                f"{path}{f', line {place[1]}' if place else ''}: not valid PO syntax. msgfmt --check says more"
            ) from None


def _english_in(languages: Languages) -> str | None:
    return next((code for code in languages if base_language(code) == "en"), None)


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    catalogue = parse(decode(read_whole(path), path), path)
    said = catalogue.metadata.get("Language", "").strip()
    original = catalogue.metadata.get("X-Source-Language")
    is_reversed = languages.is_reversed(path, original or (None if said else _english_in(languages)), said)
    if not original and base_language(languages[is_reversed]) != "en":
        log.warning(
            f"warning: {path}: taking its msgids for {languages[is_reversed]}, though most catalogues' are English"
        )
    for entry in catalogue:
        if entry.obsolete:
            continue
        forms = [entry.msgstr_plural[n] for n in sorted(entry.msgstr_plural)] or [entry.msgstr]
        for text, translation in zip(filter(None, [entry.msgid, entry.msgid_plural]), forms, strict=False):
            translation = "" if entry.fuzzy else translation
            yield (translation, text) if is_reversed else (text, translation)
