"""Which characters of a text each token stands for."""

import re
from collections.abc import Sequence

from heedful.checkpoints.tokenizer import Span, Tokenizer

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
    unknown, done, last, spans = tokenizer.unknown(target=True), 0, len(shown) - 1, []
    for token in tokens:
        piece = tokenizer.piece(token, target=True)
        if byte := BYTE.fullmatch(piece):
            value = int(byte[1], 16)
            done -= 0x80 <= value < 0xC0 and done > 0  # it goes on with the last character
            count = int(value > 0x20)
        else:
            count = 1 if token == unknown else len("".join(piece.replace("▁", " ").split()))
        spans.append((shown[min(done, last)], shown[min(done + max(count, 1) - 1, last)] + 1))
        done += count
    return spans
