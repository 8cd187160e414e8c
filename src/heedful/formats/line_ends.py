"""Lines that end in CR alone, as old Macs and some spreadsheets write them. A stray CR within a line ends nothing."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

_TWO_CRS = re.compile(r"(?:[^\r\n]*+\r++(?=[^\n])){2}")  # before the first line feed, and each with text after it


def with_line_feeds(text: str) -> tuple[str, Callable[[str], str]]:
    """Also gives the function that puts a translation's line ends back."""
    body = text.rstrip("\r\n") if "\n" in text else text
    if "\n" in body or "\r" not in body:
        return text, str
    end = text[len(body) :]  # a line feed that an editor added
    return body.replace("\r", "\n") + end, lambda written: written.removesuffix(end).replace("\n", "\r") + end


def stream_with_line_feeds(texts: Iterator[str], longest_line: int) -> Iterator[str]:
    """The opening decides, so that no line with a line feed is ever held back."""
    opening = ""
    for text in texts:
        opening += text
        if "\n" in text or _TWO_CRS.match(opening) or len(opening) > longest_line:
            break
    ends_in_cr = _TWO_CRS.match(opening) or "\n" not in opening
    before = ""
    for text in filter(None, chain([opening], texts)):
        if ends_in_cr:
            yield re.sub(r"\r\n?", "\n", text.removeprefix("\n") if before.endswith("\r") else text)
        else:
            yield text
        before = text
