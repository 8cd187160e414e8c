"""SentencePiece with its own ids: one model for both languages, or one for each."""

from collections.abc import Mapping
from concurrent.futures import Future

from sentencepiece import SentencePieceProcessor

from heedful.checkpoints.tokenizers.base import Tokenizer
from heedful.core.arrays import Span
from heedful.core.threads import thread_pool

_begun: dict[bytes, Future[SentencePieceProcessor]] = {}


def begin_reading(content: bytes) -> None:
    """For a later `read_sentencepiece`. It takes 40 ms, and does not hold the GIL."""
    pool = thread_pool("vocabulary", 1)
    _begun[content] = pool.submit(SentencePieceProcessor, model_proto=content)
    pool.shutdown(wait=False)


def read_sentencepiece(content: bytes) -> SentencePieceProcessor:
    if not content:
        raise ValueError("a file is empty")
    if begun := _begun.pop(content, None):
        return begun.result()
    return SentencePieceProcessor(model_proto=content)


class SentencePieceTokenizer(Tokenizer):
    TARGET_MODEL = "target_spiece.model"
    KIND, FILES, OPTIONAL = "sentencepiece", ("spiece.model",), (TARGET_MODEL,)

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files)
        self._source = read_sentencepiece(files["spiece.model"])
        self._target = read_sentencepiece(files[self.TARGET_MODEL]) if self.TARGET_MODEL in files else self._source

    def _side(self, target: bool) -> SentencePieceProcessor:
        return self._target if target else self._source

    def encode(self, text: str, *, target: bool = False) -> list[int]:
        return self._side(target).encode(text)

    def spans(self, text: str, *, target: bool = False) -> list[Span]:
        return self._side(target).encode(text, return_type="offset_mapping")["offsets"]

    def piece(self, token: int, *, target: bool) -> str:
        return self._side(target).id_to_piece(token)

    def size(self, *, target: bool) -> int:
        return self._side(target).vocab_size()

    def unknown(self, *, target: bool) -> int:
        return self._side(target).unk_id()

    def pieces(self) -> list[str]:
        return self._target.id_to_piece(list(range(self._target.vocab_size())))

    def unwritable(self) -> list[int]:
        spells_bytes = self._target.is_byte(self._target.piece_to_id("<0x00>"))  # then nothing is ever unknown
        special = [self._target.pad_id(), self._target.bos_id(), self._target.unk_id() if spells_bytes else -1]
        return [token for token in special if token >= 0]

    def _decode(self, ids: list[int]) -> str:
        return self._target.decode(ids)
