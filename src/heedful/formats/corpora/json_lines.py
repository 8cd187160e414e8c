"""JSON Lines, or one JSON array, of {"en": ..., "de": ...}, the same under "translation", or lists of two."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from heedful.core.errors import HeedfulError
from heedful.core.files import extension_of
from heedful.core.languages import is_language
from heedful.formats import storage
from heedful.formats.charsets import encoding_of
from heedful.formats.corpora.pairs import Languages, Record, TextPair
from heedful.formats.lines import gathered, lines_in, read_bytes

OPENING = 4096  # bytes
_WHOLE_OPENINGS = {  # of a file that is one value, and not a record on each line
    "an array of records": r"\[\s*[\[{\]]",
    "an object that goes on past its line": r"\{[^\r\n]*(?<=[,\[{])[ \t]*[\r\n]",
    "one object around an array": r'\{\s*"[^"]*"\s*:\s*\[\s*[\[{](?![\s\S]*[\r\n]\{)',
}
_WHOLE = re.compile(rf"\s*(?:{'|'.join(_WHOLE_OPENINGS.values())})")


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    return (record[:2] for record in read_records(path, languages, is_glossary=False))


def read_records(path: Path, languages: Languages, *, is_glossary: bool) -> Iterator[Record]:
    keys: set[str] = set()
    found = False
    values = _values(path)
    for place, value in _with_terms_as_keys(path, list(values), languages) if is_glossary else values:
        record = _record(value, place, is_glossary)
        names = list(record)
        if columns := languages.among([key if not isinstance(record[key], int) else "" for key in names], place):
            found = True
            source, target = (_text(record.pop(names[n]), place) for n in columns)
            notes = [(key, str(note)) for key, note in record.items() if is_glossary and not is_language(key)]
            yield Record(source, target, notes)
        elif is_glossary and (terms := [key for key in names if languages.among([key, languages.target])]):
            keys.update(names)  # a term that is not to be translated needs no target
            yield Record(_text(record.pop(terms[0]), place), "", [(key, str(note)) for key, note in record.items()])
        else:
            keys.update(names[: max(0, 100 - len(keys))])
            yield Record("", "")
    if keys and not found:
        raise languages.not_in(path, keys)


def _values(path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place."""
    chunks, opening = read_bytes(path), b""
    while len(opening) < OPENING and (chunk := next(chunks, b"")):
        opening += chunk
    encoding, mark = encoding_of(opening, str(path))
    chunks = chain([opening], chunks)
    if not _WHOLE.match(opening[len(mark) : OPENING].decode(encoding, "replace")):
        for number, line in enumerate(lines_in(chunks, str(path)), 1):
            if line.strip():
                yield f"{path}, line {number}", _parsed(line, path, number)
        return
    content = gathered(chunks, f"{path}, which is not JSON Lines,", storage.LARGEST)
    whole = _parsed(storage.UNICODE.open(content, str(path), "", "", None).text, path, 1)
    lists = [each for each in whole.values() if isinstance(each, list)] if isinstance(whole, dict) else [whole]
    for number, value in enumerate(lists[0] if len(lists) == 1 else [whole], 1):
        yield f"{path}, entry {number}", value


def _parsed(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise HeedfulError(
            f"{path}, line {line + error.lineno - 1}: not valid JSON ({error.msg}). "
            "Write one array, or one whole object on each line"
        ) from None
    except ValueError:
        raise HeedfulError(
            f"{path}, line {line}: a number has more digits than Python reads. Put it in quotes"
        ) from None
    except RecursionError:
        raise HeedfulError(f"{path}, line {line}: nested deeper than Python can read. Flatten it") from None


def _with_terms_as_keys(path: Path, values: list[tuple[str, Any]], languages: Languages) -> list[tuple[str, Any]]:
    """A .json glossary may be one object, {"valve": "Ventil"}, as it is in Python."""
    if len(values) != 1 or extension_of(path) != ".json" or not isinstance(whole := values[0][1], dict):
        return values
    is_record = len(whole) <= 3 and (languages.among(list(whole)) or sum(map(is_language, whole)) > 1)
    return values if is_record else [(f"{path}, at {term:.40}", [term, value]) for term, value in whole.items()]


def _record(value: Any, place: str, is_glossary: bool) -> dict[str, Any]:
    if isinstance(value, list) and (len(value) == 2 or (is_glossary and len(value) > 2)):
        return {"source": value[0], "target": value[1]} | {f"note {n}": note for n, note in enumerate(value[2:])}
    if not isinstance(value, dict):
        raise HeedfulError(f'{place}: expected an object like {{"source": "...", "target": "..."}}')
    return value["translation"] if isinstance(value.get("translation"), dict) else value


def _text(value: Any, place: str) -> str:
    if not isinstance(value, str | None):
        kind = {list: "a list", dict: "an object", bool: "true or false"}.get(type(value), "a number")
        raise HeedfulError(f"{place}: expected a string, not {kind}. Give one text for each side")
    if value and not value.isascii() and any("\ud800" <= letter <= "\udfff" for letter in value):
        raise HeedfulError(f"{place}: half of a surrogate pair is no character. Repair the \\u escape")
    return value or ""
