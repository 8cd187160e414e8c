"""Plural forms that stand in one text with pipes between them, as vue-i18n, Laravel and Symfony write them."""

import re
from functools import cached_property

_BOUND = r"[-+]?(?:[\d.]{1,20}|Inf|\*)"
_RANGE = rf"(?:\{{ ?{_BOUND}(?:, ?{_BOUND}){{0,20}} ?\}}|[\[\]] ?{_BOUND} ?, ?{_BOUND} ?[\[\]])"


class Pipes:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def first_range(self) -> str:
        """The {0} or [0,1] that begins the text. In "{0} apple|{0} apples" it is a placeholder instead."""
        both = re.match(rf"\s*+({_RANGE})[^|]*+\| ?(?!\1){_RANGE}", self._text) if "|" in self._text else None
        return self._text[: both.end(1)] if both else ""

    def past_range(self, end: int) -> int:
        """Where the form begins that follows a pipe."""
        own = re.compile(f" ?{_RANGE}").match(self._text, end) if self.first_range else None
        return own.end() if own else end

    def divides(self, start: int, end: int) -> bool:
        """Not so in "use the | operator": a form begins like a sentence, or shares a word with the one before."""
        before = self._text[max(0, start - 200) : start].rpartition("|")[2]
        after = self._text[end : end + 200].partition("|")[0].strip()
        if self.first_range or not (before.strip() and after[:1].islower()):
            return True
        stems = [{word[:3] for word in re.findall(r"\w{3,}", side.lower())} for side in (before, after)]
        return 2 * len(stems[0] & stems[1]) >= min(map(len, stems)) or len(after.split() + before.split()) == 2
