"""A translating model on its back end, with what follows from its vocabulary."""

import threading
from functools import cache, partial
from typing import Any

from heedful.checkpoints import Checkpoint
from heedful.checkpoints.tokenizers import Tokenizer
from heedful.core.spec import Spec
from heedful.decoding.batch import Lane
from heedful.decoding.protocol import Backend
from heedful.decoding.search import Rules
from heedful.translation.alignment.links import Reading
from heedful.translation.alignment.offsets import Offsets


class LoadedModel:
    """It holds no request's state, and no reference to itself, so its memory is free as soon as it is dropped."""

    def __init__(self, checkpoint: Checkpoint, spec: Spec, backend: Backend) -> None:
        checkpoint.check_fit(spec)
        self.checkpoint, self.spec, self.backend = checkpoint, spec, backend
        self.name, self.tokenizer = checkpoint.name, checkpoint.tokenizer
        self.limit = spec.max_length - max(map(len, checkpoint.language_tags(checkpoint.pairs[0])))
        self.rules = Rules(
            start=checkpoint.tokens.start,
            end=checkpoint.tokens.end,
            longest=self.limit - 1,
            is_blank=cache(lambda token: not checkpoint.tokenizer.decode([token])),
        )
        self.banned = checkpoint.banned_tokens(spec)
        self.offsets = Offsets(self.tokenizer)
        self.knows = cache(partial(_survives, self.tokenizer, target=False))
        self.writes = cache(partial(_survives, self.tokenizer, target=True))
        self.measured: dict[str, Any] = {}  # see calibration.py
        self.measuring = threading.Lock()
        self._lanes: dict[tuple[Reading, ...], Lane] = {}

    def lane(self, readings: tuple[Reading, ...]) -> Lane:
        heads = [(each.layer, each.head) for each in readings]
        return self._lanes.setdefault(readings, Lane(self.backend, self.banned, heads))


def _survives(tokenizer: Tokenizer, character: str, *, target: bool) -> bool:
    """A tokenizer may lack a character, or turn it into another, as it does ² into 2."""
    tokens = tokenizer.encode(character, target=target)
    if tokenizer.unknown(target=target) in tokens:
        return False
    pieces = "".join(tokenizer.piece(token, target=target) for token in tokens)
    # What a model spells in bytes it has hardly seen, so it would not copy that, though it can write it.
    return character in pieces or (target and "<0x" in pieces) or character in "…\xad" or character.isspace()
