"""JSON Lines: {"en": ..., "de": ...}, the same under "translation", {"source": ..., "target": ...}, or a list."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heedful.core.errors import HeedfulError
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.lines import read_lines


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    keys: set[str] = set()
    found = False
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        record = _record(line, place)
        if columns := languages.among([key if not isinstance(record[key], int) else "" for key in record], place):
            values = list(record.values())
            found = True
            yield _text(values[columns[0]], place), _text(values[columns[1]], place)
        else:
            keys.update(list(record)[: max(0, 100 - len(keys))])
            yield "", ""
    if keys and not found:
        raise languages.not_in(path, keys)


def _record(line: str, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep or too long")
        raise HeedfulError(f"{place}: not valid JSON ({reason}). Write one whole object on each line") from None
    if isinstance(record, list) and len(record) == 2:
        return {"source": record[0], "target": record[1]}
    if not isinstance(record, dict):
        raise HeedfulError(f'{place}: expected an object like {{"source": "...", "target": "..."}}')
    return record["translation"] if isinstance(record.get("translation"), dict) else record


def _text(value: Any, place: str) -> str:
    if not isinstance(value, str | None):
        raise HeedfulError(f"{place}: expected a string, not {json.dumps(value):.40}. Give one sentence for each side")
    if value and not value.isascii() and any("\ud800" <= letter <= "\udfff" for letter in value):
        raise HeedfulError(f"{place}: half of a surrogate pair is no character. Repair the \\u escape")
    return value or ""
