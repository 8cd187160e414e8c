"""A new joint vocabulary, or an old one with the letters that it lacks."""

import io
import json
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sentencepiece import SentencePieceTrainer
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from heedful.checkpoints import Tokens, Weights
from heedful.checkpoints.tokenizers import JsonTokenizer, MarianTokenizer, SentencePieceTokenizer, Tokenizer
from heedful.core.errors import HeedfulError, first_line
from heedful.core.spec import Spec
from heedful.formats.corpora.pairs import TextPair

TOKENS = Tokens(pad=0, start=0, end=1)
SAMPLE_PAIRS = 100_000  # for each 8,000 pieces
RESERVED = 256 + 4  # a piece for each byte, the special tokens and the space


def learn_vocabulary(pairs: Iterable[TextPair], size: int) -> Tokenizer:
    """Byte-pair encoding over both languages. A character without a piece is spelt in bytes, so none is unknown."""
    sentences = [side for pair in pairs for side in pair]
    letters = len({letter for sentence in sentences for letter in sentence})
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, RESERVED + 2 * letters),
            hard_vocab_limit=False,
            byte_fallback=True,
            character_coverage=0.9999,
            split_digits=True,
            normalization_rule_name="identity",  # the default would turn m² into m2
            max_sentence_length=1 << 16,
            pad_id=TOKENS.pad,
            eos_id=TOKENS.end,
            unk_id=2,
            bos_id=-1,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise HeedfulError(f"no vocabulary could be learnt ({first_line(error)}). Check the corpus") from None
    return SentencePieceTokenizer({"spiece.model": model.getvalue()})


class Extended(NamedTuple):
    tokenizer: Tokenizer
    spec: Spec
    weights: Weights
    letters: list[str]
    rows: dict[str, tuple[int, int]]  # for each matrix, the first new row and the one after the last


def add_letters(tokenizer: Tokenizer, spec: Spec, weights: Weights, pairs: Iterable[TextPair]) -> Extended:
    seen: set[str] = set()
    for pair in pairs:  # the tokenizer may normalise first, so letters are tried in that form too
        seen.update(*pair, *(unicodedata.normalize("NFKC", side) for side in pair))
    letters = sorted(letter for letter in seen if not letter.isspace() and _is_unknown(tokenizer, letter))
    if not letters:
        return Extended(tokenizer, spec, weights, [], {})

    extended, weights, rows = _with_pieces(tokenizer, letters), dict(weights), {}
    sides = {"embedding.weight": False, "target_embedding.weight": True, "output.weight": True, "output_bias": True}
    for name, target in sides.items():
        if name not in weights:
            continue
        first, end = tokenizer.size(target=target), extended.size(target=target)
        old = np.array(weights[name], np.float32)
        weights[name] = matrix = np.concatenate([old, np.zeros((max(0, end - len(old)), *old.shape[1:]), np.float32)])
        unknown, mean = old[tokenizer.unknown(target=target)], old[:first].mean(0)
        for letter in letters:
            token = extended.encode(letter, target=target)[-1]
            if token >= first:
                # The model already writes its unknown token where such a letter belongs. A relative tells them apart.
                relative = _relative(tokenizer, letter, target)
                like = old[token * 7919 % first if relative is None else relative]
                matrix[token] = unknown + 0.5 * (like - mean)
        if end > first:
            rows[name] = first, end
    target_size = len(weights["target_embedding.weight"]) if spec.target_vocab_size else None
    spec = replace(spec, vocab_size=len(weights["embedding.weight"]), target_vocab_size=target_size)
    return Extended(extended, spec, weights, letters, rows)


def _is_unknown(tokenizer: Tokenizer, letter: str) -> bool:
    if unicodedata.normalize("NFKC", letter) != letter:
        return False
    return any(tokenizer.unknown(target=side) in tokenizer.encode(letter, target=side) for side in (False, True))


def _relative(tokenizer: Tokenizer, letter: str, target: bool) -> int | None:
    """ä for Ä, or failing that A."""
    for other in (letter.swapcase(), unicodedata.normalize("NFD", letter)[0]):
        tokens = tokenizer.encode(other, target=target)
        if tokens and tokenizer.unknown(target=target) not in tokens:
            return tokens[-1]
    return None


def _with_pieces(tokenizer: Tokenizer, letters: Sequence[str]) -> Tokenizer:
    """New pieces come last, so every old id keeps its meaning."""
    files = dict(tokenizer.files)
    for name, content in files.items():
        if isinstance(tokenizer, JsonTokenizer):
            files[name] = _extend_unigram(content, letters)
        elif isinstance(tokenizer, MarianTokenizer) and name.endswith(".json"):
            ids = json.loads(content)
            new = [letter for letter in letters if letter not in ids]
            files[name] = json.dumps(ids | {x: n for n, x in enumerate(new, max(ids.values()) + 1)}).encode()
        else:
            model = ModelProto.FromString(content)
            known, rarest = {piece.piece for piece in model.pieces}, min(piece.score for piece in model.pieces)
            for letter in letters:
                if letter not in known:
                    model.pieces.add(piece=letter, score=rarest)
            files[name] = model.SerializeToString()
    return type(tokenizer)(files)


def _extend_unigram(content: bytes, letters: Sequence[str]) -> bytes:
    description = json.loads(content)
    if description["model"].get("type", "Unigram") != "Unigram":
        raise HeedfulError(f"the tokenizer lacks {' '.join(letters[:20])} and cannot be extended. Use another model")
    pieces = description["model"]["vocab"]
    rarest = min(score for _, score in pieces)
    added = sorted((token["id"], token["content"]) for token in description["added_tokens"])
    pieces += [[text, rarest] for token, text in added if token >= len(pieces)]  # or they would lose their ids
    pieces += [[letter, rarest] for letter in letters]
    return json.dumps(description, ensure_ascii=False).encode()
