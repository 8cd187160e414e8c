"""BERT's jobs: to fill a mask, and to give a text's embedding."""

import json
import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from heedful.checkpoints import ModelFolder
from heedful.checkpoints.config import Config
from heedful.checkpoints.tokenizers.vocabulary import named_tokens
from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, TextError
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend
from heedful.tasks.reading import Reader
from heedful.tasks.results import Guess, likeliest
from heedful.viewer import Attention

log = logging.getLogger(__name__)

TEXTS_AT_ONCE = 64
POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda x: x.mean(0),
    "cls": lambda x: x[0],
    "max": lambda x: x.max(0),
}


def read_pooling(folder: Path) -> tuple[str, bool]:
    """How sentence-transformers makes one vector of a text's, and whether it scales that to length 1."""
    path = folder / "modules.json"
    if not path.exists():
        return "mean", False
    try:
        modules = {each["type"].rpartition(".")[2]: Path(each["path"]).name for each in json.loads(path.read_bytes())}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise HeedfulError(f"{path} is damaged. Download or copy it again") from None
    if others := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise HeedfulError(f"{path}: the module {', '.join(sorted(others))} is not supported. Use a model without it")
    config = Config(folder / modules.get("Pooling", "1_Pooling"))
    flags = [key.removeprefix("pooling_mode_") for key, on in config.values.items() if "_mode_" in key and on]
    mode = config.get("pooling_mode", " and ".join(flag.removesuffix("s").removesuffix("_token") for flag in flags))
    if mode not in POOLINGS:
        raise HeedfulError(f"{config.path}: pooling by {mode} is not supported. Heedful has {', '.join(POOLINGS)}")
    return mode, "Normalize" in modules


class Understander:
    def __init__(self, folder: ModelFolder, spec: Spec, backend: Backend) -> None:
        self.folder, self.spec, self.backend, self.reader = folder.folder, spec, backend, Reader(folder, spec)

    # Each job reads its own settings, once, so that a fault in them does not stop the other job.
    @cached_property
    def _pooling(self) -> tuple[str, bool]:
        return read_pooling(self.folder)

    @cached_property
    def _meant_for(self) -> int:
        return Config(self.folder, "sentence_bert_config.json", optional=True).get("max_seq_length", self.reader.limit)

    @cached_property
    def _mask(self) -> str:
        return str(named_tokens(self.folder).get("mask_token", "[MASK]"))

    def _tokens(self, index: int, text: str) -> list[int]:
        if tokens := self.reader.cut(index, text)[0]:
            return tokens
        raise TextError(index, "it is blank. Give the model a text to read")

    def embed(self, texts: Sequence[str]) -> Floats:
        (mode, normalised), trained = self._pooling, self._meant_for
        sources = [self._tokens(index, text) for index, text in enumerate(texts)]
        if longer := sum(len(source) > trained for source in sources):
            log.warning("warning: the model is meant for %d tokens, and read all of %d longer texts", trained, longer)
        vectors = np.empty((len(texts), self.spec.d_model), np.float32)
        for first in range(0, len(sources), TEXTS_AT_ONCE):
            for row, encoded in enumerate(self.backend.encode(sources[first : first + TEXTS_AT_ONCE]), first):
                vectors[row] = POOLINGS[mode](encoded)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12) if normalised else vectors

    def fill_mask(self, text: str, top: int) -> list[list[Guess]]:
        tokens, wanted = self._tokens(0, text), self.reader.vocabulary.special.get(self._mask)
        places = [place for place, token in enumerate(tokens) if token == wanted]
        if not places:
            raise TextError(0, f"it has no {self._mask}. Put one where a word is missing, or ask for the job embed")
        return [
            [Guess(self.reader.piece(token), chance, token) for chance, token in likeliest(logits, top)]
            for logits in self.backend.logits(self.backend.encode([tokens])[0][places])
        ]

    def inspect(self, text: str) -> Attention:
        attention = self.backend.attention(self._tokens(0, text), [])
        return Attention(text, "", self.reader.read_tokens(text)[1], [], *attention)
