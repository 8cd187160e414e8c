"""M2M100 and NLLB: one pre-norm model for many languages. A tag leads the source, and another leads the target."""

import re
from collections.abc import Mapping
from itertools import permutations

import numpy as np

from heedful.checkpoints.checkpoint import Checkpoint, Tokens, Weights
from heedful.checkpoints.config import ACTIVATIONS, Config
from heedful.checkpoints.families import fairseq
from heedful.checkpoints.tables import match_weights, settle_sharing, with_prefix
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers import JsonTokenizer, MarianTokenizer, Tokenizer
from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError
from heedful.core.languages import Pair
from heedful.core.spec import Spec

FILES = ["tokenizer_config.json", "tokenizer.json", "sentencepiece.bpe.model", "vocab.json"]
FIRST_POSITION = 2
# M2M100's files do not hold its tags. They follow vocab.json's ids in this order.
LANGUAGES = """af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr
ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt ro ru
sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu"""


class M2M100Tokenizer(MarianTokenizer):
    """Marian's, with one SentencePiece model for both sides."""

    FILES = ("sentencepiece.bpe.model", "vocab.json")  # type: ignore[assignment]

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__({**files, **dict.fromkeys(["source.spm", "target.spm"], files["sentencepiece.bpe.model"])})
        self.tags = {code: self._target.size + n for n, code in enumerate(LANGUAGES.split())}
        self._target.pieces |= {token: f"__{code}__" for code, token in self.tags.items()}

    def unwritable(self) -> list[int]:
        return [*super().unwritable(), self._target.ids.get("<s>", 0)]


def read_tokenizer(config: Config) -> tuple[Tokenizer, dict[str, int]]:
    """With the tag of each language."""
    settings = Config(config.folder, "tokenizer_config.json", optional=True)
    settings.require(legacy_behaviour=False, language_codes="m2m100")
    if (config.folder / "vocab.json").exists() or "M2M100" in settings.get("tokenizer_class", ""):
        m2m100 = M2M100Tokenizer.read(config.folder)
        return m2m100, m2m100.tags
    nllb = JsonTokenizer.read(config.folder)
    specials = {nllb.piece(token, target=True): token for token in nllb.unwritable()}
    return nllb, {code: token for code, token in specials.items() if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", code)}


def read_spec(config: Config) -> Spec:
    config.require_architecture("M2M100ForConditionalGeneration", "M2M100Model")
    config.require(pad_token_id=FIRST_POSITION - 1)
    return fairseq.read_spec(
        config,
        vocab_size=config.get("vocab_size", 128112),
        activation=config.choice("activation_function", "relu", ACTIVATIONS),
        scale_embeddings=config.get("scale_embedding", True),
        norm_first=True,
        positions="learned",  # as a table, since its sinusoids are not quite the paper's
    )


def position_table(length: int, d_model: int) -> Floats:
    half = d_model // 2
    angles = np.arange(FIRST_POSITION, FIRST_POSITION + length)[:, None] / 10000 ** (np.arange(half) / max(half - 1, 1))
    return np.hstack([np.sin(angles), np.cos(angles), np.zeros((length, d_model % 2))]).astype(np.float32)


def open_folder(name: str, config: Config) -> Checkpoint:
    claimed, (tokenizer, tags) = read_spec(config), read_tokenizer(config)
    if len(tags) < 2 or max(tags.values()) >= claimed.vocab_size:
        raise HeedfulError(f"{config.folder}: the language tags do not fit the model. Restore the tokenizer's files")

    def read_weights() -> tuple[Spec, Weights]:
        tensors = with_prefix(read_tensors(config.folder), "model.", but=("lm_head.",))
        tied = config.get("tie_word_embeddings", True)
        spec, tensors = settle_sharing(claimed, tensors, fairseq.TABLE, "model.shared.weight", tied)
        tensors |= dict.fromkeys(fairseq.POSITION_TABLES, position_table(spec.max_length, spec.d_model))
        stored_sinusoids = [f"{table}s" for table in fairseq.POSITION_TABLES]
        return spec, match_weights(config.folder, spec, tensors, fairseq.TABLE.theirs, stored_sinusoids)

    return Checkpoint(
        name=name,
        folder=config.folder,
        tokenizer=tokenizer,
        tokens=Tokens(start=config.get("decoder_start_token_id", 2), end=config.get("eos_token_id", 2), pad=1),
        pairs=[Pair(source=source, target=target) for source, target in permutations(tags, 2)],
        language_tags=lambda pair: ([tags[pair.source or ""]], [tags[pair.target or ""]]),
        read_weights=read_weights,
    )
