"""Which characters of a text each token stands for."""

import re
from collections.abc import Sequence

from heedful.checkpoints.tokenizers import Tokenizer
from heedful.core.arrays import Span

BYTE = re.compile(r"<0x([0-9A-F]{2})>")


class Offsets:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._widths: dict[int, tuple[int, bool]] = {}

    def read(self, prompt: str, text: str, *, target: bool = False) -> list[Span]:
        """For the tokens of `prompt`, which ends in `text`. A token of the prefix gets (0, 0).

        No span begins with white space. A token that is only a space, or part of a character, gets the next one.
        """
        skip, spans = len(prompt) - len(text), []
        for start, end in self._tokenizer.spans(prompt, target=target):
            while start < len(prompt) - 1 and prompt[start].isspace():
                start += 1
            end = min(max(end, start + 1), len(prompt))
            spans.append((0, 0) if end <= skip else (max(min(start, end - 1) - skip, 0), end - skip))
        return spans

    def written(self, tokens: Sequence[int], text: str) -> list[Span]:
        """For the tokens that were decoded into `text`, by counting the characters that each of them shows."""
        shown = [place for place, character in enumerate(text) if not character.isspace()] or [0]
        done, last, spans = 0, len(shown) - 1, []
        for token in tokens:
            count, goes_on = self._widths.get(token) or self._widths.setdefault(token, self._width(token))
            if goes_on and done:
                done -= 1
            spans.append((shown[min(done, last)], shown[min(done + max(count, 1) - 1, last)] + 1))
            done += count
        return spans

    def _width(self, token: int) -> tuple[int, bool]:
        """The characters that a token shows, and whether it is a later byte of the one before."""
        piece = self._tokenizer.piece(token, target=True)
        if byte := BYTE.fullmatch(piece):
            return 1 if int(byte[1], 16) > 0x20 else 0, 0x80 <= int(byte[1], 16) < 0xC0
        is_unknown = token == self._tokenizer.unknown(target=True)
        return 1 if is_unknown else len("".join(piece.replace("▁", " ").split())), False
