"""How a model that writes is meant to write."""

import logging
from collections.abc import Sequence

import numpy as np

from heedful.checkpoints.checkpoint import ModelFolder
from heedful.checkpoints.config import Config
from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError
from heedful.core.spec import Spec
from heedful.decoding.sampling import allow_only

log = logging.getLogger(__name__)

NOT_APPLIED = {
    "repetition_penalty": 1,
    "encoder_repetition_penalty": 1,
    "encoder_no_repeat_ngram_size": 0,
    "bad_words_ids": None,
    "sequence_bias": None,
}


class Habits:
    """What a folder's generation_config.json (or else its config.json) says of how the model writes."""

    def __init__(self, folder: ModelFolder, spec: Spec) -> None:
        config = self.config = Config(folder.folder, "generation_config.json", optional=True)
        general, self.size = Config(folder.folder), spec.output_size
        ids = {key: value for key, value in general.values.items() if key.endswith("_token_id") and "forced" not in key}
        config.values = ids | (config.values or general.values)
        self.ends, self.suppressed = self.ids("eos_token_id"), self.ids("suppress_tokens")
        self.never_first, self.first = self.ids("begin_suppress_tokens"), self.ids("forced_bos_token_id")
        self.no_repeats = config.get("no_repeat_ngram_size", 0)
        self.shortest, self.fewest_new = config.get("min_length", 0), config.get("min_new_tokens", 0)
        self.steers = any(
            [self.suppressed, self.never_first, self.first, self.no_repeats, self.shortest, self.fewest_new]
        )
        self.keeps_room_for_end = bool(self.ids("forced_eos_token_id"))
        starts = ["decoder_start_token_id", "pad_token_id"] if spec.encoder_layers else ["bos_token_id"]
        self.start = [token for key in starts for token in self.ids(key)][:1]
        if spec.encoder_layers and not self.start:
            raise HeedfulError(f"{general.path} has no decoder_start_token_id. Restore the original file")
        if unused := [key for key, plain in NOT_APPLIED.items() if config.values.get(key) not in (None, plain)]:
            log.warning("warning: %s sets %s, which Heedful does not apply", config.path, " and ".join(unused))

    def ids(self, key: str) -> list[int]:
        """Those that the model has: a small model may inherit the ids of a large one."""
        value = self.config.values.get(key)
        ids = value if isinstance(value, list) else [] if value is None else [value]
        if not all(type(token) is int for token in ids):
            raise self.config.unsupported(key)
        return [token for token in ids if 0 <= token < self.size]

    def steer(self, before: Sequence[int], written: Sequence[int], log_probabilities: Floats) -> None:
        """`before` is what the decoder read before it began to write."""
        tokens, n = [*before, *written], self.no_repeats
        if len(tokens) == 1 and self.first:
            return allow_only(self.first, log_probabilities)
        banned = [*self.suppressed, *([] if written else self.never_first)]
        if len(written) < self.fewest_new or len(tokens) < self.shortest:
            banned += self.ends
        if 0 < n <= len(tokens):
            tail = tokens[len(tokens) - n + 1 :]
            banned += [tokens[i + n - 1] for i in range(len(tokens) - n + 1) if tokens[i : i + n - 1] == tail]
        log_probabilities[banned] = -np.inf
