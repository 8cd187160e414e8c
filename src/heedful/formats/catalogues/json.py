"""JSON catalogues: string values at any depth. Keys, order and layout stay."""

import json
import re
from functools import partial

from heedful.formats.document import DEEPEST, Stated, TextDocument
from heedful.text.parts import Parts, as_string

_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[\[\]{}]')


def find_segments(document: TextDocument) -> None:
    text, keys, values = document.text, [""], []
    for token in _TOKEN.finditer(text):
        if token[0] in "[{":
            keys.append("")
            if len(keys) > DEEPEST:
                raise document.too_deep(token.start())
        elif token[0] in "]}":
            del keys[max(1, len(keys) - 1) :]
        elif token[2]:
            keys[-1] = token[1]
        elif keys[-1] == '"@@locale"' and document.target:
            document.edit(*token.span(), json.dumps(document.target.replace("-", "_")))
        elif not any(key.startswith(('"@', '"$')) for key in keys):  # Flutter's notes for translators, and $schema
            values.append((token, keys[-1][1:-1]))
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise document.error(error.pos, f"not valid JSON ({error.msg}). Repair it") from None
    write = partial(_quoted, escaped=text.isascii() and "\\u" in text)
    for token, key in values:
        value = json.loads(token[1])
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise document.error(token.start(), "half of a surrogate pair is no character. Repair the \\u escape")
        document.in_place((value,), *token.span(), write, key=key)


def stated_languages(document: TextDocument) -> Stated:
    said = re.search(r'"@@locale"\s*:\s*"([\w-]+)"', document.text)
    return said[1] if said else None, None


def _quoted(parts: Parts, escaped: bool) -> str:
    return json.dumps(as_string(parts), ensure_ascii=escaped)
