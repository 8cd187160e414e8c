"""A catalogue's values that a program reads and nobody sees, such as an icon's name or a text direction."""

import re
from typing import Literal

LONGEST = 200  # characters. What is longer and no prose, such as a data URI, is a protected span

# Whole values that are no words under any key. "read-only" and "e-mail" are words.
_SHAPES = {
    "direction": r"(?:default:)?(?:ltr|rtl|LTR|RTL)",
    "camel case": r"[a-z]++(?:[A-Z][a-z\d]++)++",
    "dotted name": r"[a-z]\w++(?:\.[a-zA-Z]\w++)++",
    "icon": r"(?:(?:arrow|chevron|caret|angle|fa[bsr]?|mdi|bi|ic|icon|btn|glyphicon)(?:[-:][a-z\d]++)++ ?)++",
    "numbered name": r"[a-z]++(?:-[a-z]++)*+-\d++",
    "locale": r"[a-z]{2,3}(?:-[A-Z][a-z]{3}-[A-Z]{2}|[-_][A-Z]{2}|-Han[st]|-Latn|-Cyrl)",
    "media type": r"application/[\w.+-]++",
    "colour": r"#[\da-fA-F]{3,8}|(?:rgb|hsl)a?\([\d\s.,%/]++\)",
    "length": r"(?:[\d.]++(?:px|r?em|vh|vw) ?)++",
    "encoding": r"(?i:utf-?\d++|iso-8859-\d++)",
    "base 64": r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[\w+/-]{20,}+={0,2}",
}
_NAME = r"[a-z][a-z\d]*+(?:[-_:][a-z\d]++)*+"
# Values that are no words under a key that ends in one of these.
_BY_KEY = {
    "icon icons iconname slug classname css mime mimetype": _NAME,
    "locale lang language": r"[a-z]{2,3}(?:-[a-z]{2})?",
    "dir direction": "auto",
    "format pattern": r"(?:([yYMLdDEHhmsSaAzZ])\1*+(?![A-Za-z])[-/.:, ]*+)++",
    "id class type kind variant key": rf"(?=.*[-\d]){_NAME}",
}
_SENTENCE = re.compile("[A-Z][a-z]++ ")  # most values begin so, and no setting does
_DOUBTFUL_KEYS = {"type", "kind", "variant", "severity", "align", "position", "placement"}

Verdict = Literal["words", "setting", "doubtful"]


def judge(value: str, key: str) -> Verdict:
    """`"type": "warning"` is doubtful. A value that only spells its key is that key's label."""
    if len(value) > LONGEST or not value.isascii() or value.count(" ") > 4 or _SENTENCE.match(value):
        return "words"
    if re.fullmatch("|".join(_SHAPES.values()), value):
        return "setting"
    names = [name.lower() for name in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", key[-LONGEST:])]
    if not names or set(re.split("[-_ ]", value)) <= set(names):
        return "words"
    endings = {names[-1], "".join(names[-2:])}
    if any(not endings.isdisjoint(keys.split()) and re.fullmatch(shape, value) for keys, shape in _BY_KEY.items()):
        return "setting"
    is_own_key = re.split(r"[./\]\[]", key)[-1] in _DOUBTFUL_KEYS
    return "doubtful" if is_own_key and re.fullmatch(_NAME, value) else "words"
