"""Which characters of a text each token stands for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from heedful.checkpoints.tokenizers import Tokenizer
from heedful.core.arrays import Span

BYTE = re.compile(r"<0x([0-9A-F]{2})>")


def read_spans(tokenizer: Tokenizer, prompt: str, text: str, *, target: bool = False) -> list[Span]:
    """For the tokens of `prompt`, which ends in `text`. A token of the prefix gets (0, 0).

    No span has white space at its start. A token that is only a space, or only part of a character, gets the next one.
    """
    skip, spans = len(prompt) - len(text), []
    for start, end in tokenizer.spans(prompt, target=target):
        while start < len(prompt) - 1 and prompt[start].isspace():
            start += 1
        end = min(max(end, start + 1), len(prompt))
        spans.append((0, 0) if end <= skip else (max(min(start, end - 1) - skip, 0), end - skip))
    return spans


def written_spans(tokenizer: Tokenizer, tokens: Sequence[int], text: str) -> list[Span]:
    """For the tokens that were decoded into `text`, by counting the characters that each of them shows."""
    shown = [place for place, character in enumerate(text) if not character.isspace()] or [0]
    done, last, spans = 0, len(shown) - 1, []
    for token in tokens:
        count, goes_on = _width(tokenizer, token)
        done -= goes_on and done > 0
        spans.append((shown[min(done, last)], shown[min(done + max(count, 1) - 1, last)] + 1))
        done += count
    return spans


@lru_cache(1 << 15)
def _width(tokenizer: Tokenizer, token: int) -> tuple[int, bool]:
    """The characters that a token shows, and whether it is a later byte of the one before."""
    piece = tokenizer.piece(token, target=True)
    if byte := BYTE.fullmatch(piece):
        return int(int(byte[1], 16) > 0x20), 0x80 <= int(byte[1], 16) < 0xC0
    return 1 if token == tokenizer.unknown(target=True) else len("".join(piece.replace("▁", " ").split())), False
