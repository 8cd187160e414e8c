"""White space that a page's syntax would take for its own."""

import re

from heedful.text.parts import Parts, joined


def on_one_line(parts: Parts) -> Parts:
    """With no line ends in its text, and no spaces at its ends."""
    flat = [re.sub(r"[\r\n\t\v\f\x1c-\x1e\x85\u2028\u2029]+", " ", p) if isinstance(p, str) else p for p in parts]
    if flat and isinstance(flat[0], str):
        flat[0] = flat[0].lstrip(" ")
    if flat and isinstance(flat[-1], str):
        flat[-1] = flat[-1].rstrip(" ")
    return joined(flat)
