"""Text to ids and back, for each way in which a folder stores its vocabulary."""

from pathlib import Path

from heedful.checkpoints.tokenizers.base import Tokenizer
from heedful.checkpoints.tokenizers.json import JsonTokenizer
from heedful.checkpoints.tokenizers.marian import MarianTokenizer
from heedful.checkpoints.tokenizers.sentencepiece import SentencePieceTokenizer

__all__ = ["JsonTokenizer", "MarianTokenizer", "SentencePieceTokenizer", "Tokenizer"]

_KINDS: list[type[Tokenizer]] = [SentencePieceTokenizer, MarianTokenizer, JsonTokenizer]
TOKENIZERS = {kind.KIND: kind for kind in _KINDS}
TOKENIZER_FILES = [
    "tokenizer_config.json",
    "added_tokens.json",
    *(name for kind in _KINDS for name in [*kind.OPTIONAL, *kind.FILES]),
]


def has_tokenizer(folder: Path) -> bool:
    return any(all((folder / name).exists() for name in kind.FILES) for kind in _KINDS)
