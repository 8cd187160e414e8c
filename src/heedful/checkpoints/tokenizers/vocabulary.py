"""Text as the descendants read and write it: special tokens count, and white space is kept."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from heedful.checkpoints.config import Config
from heedful.checkpoints.tokenizers import JsonTokenizer
from heedful.core.arrays import Span

TEXT_FILES = ["tokenizer.json", "tokenizer_config.json", "generation_config.json"]
CHAT_FILES = [*TEXT_FILES, "chat_template.jinja"]


class Vocabulary(JsonTokenizer):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        from tokenizers import models, pre_tokenizers

        super().__init__(files)
        self._pieces.encode_special_tokens = False
        self.special = {content: token for token, content in self._special.items()}
        # An unknown character, and T5's marks for the gaps that it fills, are part of what a model says.
        self._unwritten = {token for text, token in self.special.items() if not re.match("<unk>|<extra_id_", text)}
        cutter = self._pieces.pre_tokenizer
        if isinstance(self._pieces.model, models.Unigram) and isinstance(cutter, pre_tokenizers.Metaspace):
            # SentencePiece, which such a model was trained with, makes no token of a space at the end.
            self._pieces.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), cutter])

    def cut(self, text: str, *, framed: bool = True) -> tuple[list[int], list[Span]]:
        """`framed` adds what the model expects around a text, such as [CLS] and [SEP]. Those have empty spans."""
        encoding = self._pieces.encode(text, add_special_tokens=framed)
        return encoding.ids, encoding.offsets

    def write(self, ids: Sequence[int]) -> str:
        return self._pieces.decode([token for token in ids if token not in self._unwritten], skip_special_tokens=False)


def probes_of(folder: Path, *, in_phrases: bool = False) -> Callable[[], list[list[int]]]:
    """A little of many kinds of text. In phrases, the tokens that frame a text weigh as much as in a short one."""

    def probes() -> list[list[int]]:
        vocabulary, text = Vocabulary.read(folder), Path(__file__).with_name("probe.txt").read_text("utf-8")
        return [vocabulary.cut(part)[0] for part in (re.findall(r"\w[^,.\n]*", text) if in_phrases else [text])]

    return probes


def named_tokens(folder: Path) -> dict[str, Any]:
    """Such as bos_token and mask_token, each as its text."""
    settings = Config(folder, "tokenizer_config.json", optional=True).values
    tokens = {key: value for key, value in settings.items() if key.endswith("_token") and value}
    return {key: value.get("content") if isinstance(value, dict) else value for key, value in tokens.items()}
