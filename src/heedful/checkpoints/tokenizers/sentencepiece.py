"""One SentencePiece model for both languages, with its own ids."""

from collections.abc import Mapping

from sentencepiece import SentencePieceProcessor

from heedful.checkpoints.tokenizers.base import Tokenizer
from heedful.core.arrays import Span


def read_sentencepiece(content: bytes) -> SentencePieceProcessor:
    if not content:
        raise ValueError("a file is empty")
    return SentencePieceProcessor(model_proto=content)


class SentencePieceTokenizer(Tokenizer):
    KIND, FILES = "sentencepiece", ("spiece.model",)

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files)
        self._pieces = read_sentencepiece(files["spiece.model"])

    def encode(self, text: str, *, target: bool = False) -> list[int]:
        return self._pieces.encode(text)

    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        return self._pieces.encode(text, return_type="offset_mapping")["offsets"]

    def piece(self, token: int, *, target: bool) -> str:
        return self._pieces.id_to_piece(token)

    def size(self, *, target: bool) -> int:
        return self._pieces.vocab_size()

    def unknown(self, *, target: bool) -> int:
        return self._pieces.unk_id()

    def pieces(self) -> list[str]:
        return self._pieces.id_to_piece(list(range(self._pieces.vocab_size())))

    def unwritable(self) -> list[int]:
        spells_bytes = self._pieces.is_byte(self._pieces.piece_to_id("<0x00>"))  # then nothing is ever unknown
        special = [self._pieces.pad_id(), self._pieces.bos_id(), self._pieces.unk_id() if spells_bytes else -1]
        return [token for token in special if token >= 0]

    def _decode(self, ids: list[int]) -> str:
        return self._pieces.decode(ids)
