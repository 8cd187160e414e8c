"""Text on a line: the white space that a page's syntax would take for its own, and the columns that it fills."""

import re
import unicodedata

from heedful.text.parts import Parts, joined


def on_one_line(parts: Parts) -> Parts:
    """With no line ends in its text, and no spaces at its ends."""
    flat = [re.sub(r"[\r\n\t\v\f\x1c-\x1e\x85\u2028\u2029]+", " ", p) if isinstance(p, str) else p for p in parts]
    if flat and isinstance(flat[0], str):
        flat[0] = flat[0].lstrip(" ")
    if flat and isinstance(flat[-1], str):
        flat[-1] = flat[-1].rstrip(" ")
    return joined(flat)


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text if not unicodedata.combining(c))
