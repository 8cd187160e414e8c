"""Mozilla's Firefox Translations models: Marian's own files, with a recurrent decoder and no config.json."""

import re
from pathlib import Path

import numpy as np

from heedful.checkpoints.checkpoint import Checkpoint, Tokens, Weights
from heedful.checkpoints.config import Config, even_heads
from heedful.checkpoints.marian_file import damaged, read_marian_file, read_unzipped
from heedful.checkpoints.tables import match_weights
from heedful.checkpoints.tokenizers import SentencePieceTokenizer
from heedful.checkpoints.tokenizers.sentencepiece import begin_reading
from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, first_line
from heedful.core.languages import Pair, check_code
from heedful.core.spec import Spec, weight_shapes
from heedful.decoding.protocol import SearchSettings

MODEL_FILE = "model.*.bin"
MAX_LENGTH = 256  # Firefox reads 128 tokens at most, and writes twice as many
TOKENS = Tokens(start=0, end=0, pad=0)  # the start is never looked up
# Dropout of 0.1 more than triples their loss, and their weights are a seventh the size of T5's.
TUNING = ("dropout=0", "rate=1e-4")

IMPLEMENTED = {
    "type": "transformer",
    "transformer-decoder-autoreg": "rnn",
    "dec-cell": "ssru",
    "transformer-ffn-depth": 2,
    "transformer-preprocess": "",
    "transformer-postprocess": "dan",
    "transformer-postprocess-emb": "d",
    "transformer-postprocess-top": "",
    "transformer-no-projection": False,
    "transformer-tied-layers": [],
    "transformer-train-position-embeddings": False,
    "right-left": False,
}

ATTENTION = {
    **{f".{name}.weight": f"W{name[0]}" for name in ("query", "key", "value", "output")},
    **{f".{name}.bias": f"b{name[0]}" for name in ("query", "key", "value", "output")},
    "_norm.weight": "Wo_ln_scale",
    "_norm.bias": "Wo_ln_bias",
}
LAYER = {
    **{f"self_attention{ours}": f"self_{theirs}" for ours, theirs in ATTENTION.items()},
    **{f"cross_attention{ours}": f"context_{theirs}" for ours, theirs in ATTENTION.items()},
    "recurrence.candidate.weight": "rnn_W",
    "recurrence.forget.weight": "rnn_Wf",
    "recurrence.forget.bias": "rnn_bf",
    "recurrence_norm.weight": "rnn_ffn_ln_scale",
    "recurrence_norm.bias": "rnn_ffn_ln_bias",
    "feed_forward.inner.weight": "ffn_W1",
    "feed_forward.inner.bias": "ffn_b1",
    "feed_forward.outer.weight": "ffn_W2",
    "feed_forward.outer.bias": "ffn_b2",
    "feed_forward_norm.weight": "ffn_ffn_ln_scale",
    "feed_forward_norm.bias": "ffn_ffn_ln_bias",
}


def holds_model(folder: Path) -> bool:
    return not (folder / "config.json").exists() and _find(folder, MODEL_FILE) is not None


def open_files(name: str, folder: Path) -> Checkpoint:
    model_file = _find(folder, MODEL_FILE)
    assert model_file
    vocabularies = _vocabulary_files(folder)
    return Checkpoint(
        name=name,
        folder=folder,
        files=[model_file, *vocabularies],
        tokenizer=_read_tokenizer(vocabularies),
        tokens=TOKENS,
        pairs=[_read_pair(model_file)],
        search=SearchSettings(beam=1),  # they were distilled for it
        alignment_head=(-1, 0),  # Marian's guided alignment
        tuning=TUNING,
        shortlist_file=_find(folder, "lex.*.bin"),
        read_weights=lambda: _read_weights(model_file),
    )


def begin_opening(folder: Path) -> None:
    for path in _vocabulary_files(folder):
        begin_reading(read_unzipped(path))


def _find(folder: Path, pattern: str) -> Path | None:
    """A file that is there both gzipped and not counts once."""
    found = {path.name.removesuffix(".gz"): path for end in (".gz", "") for path in folder.glob(pattern + end)}
    if len(found) > 1:
        raise HeedfulError(f"{folder} holds {' and '.join(sorted(found))}. Give each model a folder of its own")
    return next(iter(found.values()), None)


def _vocabulary_files(folder: Path) -> list[Path]:
    source, target = _find(folder, "srcvocab*.spm"), _find(folder, "trgvocab*.spm")
    if source and target:
        return [source, target]
    if shared := _find(folder, "vocab*.spm"):
        return [shared]
    raise HeedfulError(f"{folder} lacks vocab.*.spm, or srcvocab.*.spm and trgvocab.*.spm. Copy all the model's files")


def _read_tokenizer(paths: list[Path]) -> SentencePieceTokenizer:
    names = [*SentencePieceTokenizer.FILES, *SentencePieceTokenizer.OPTIONAL]
    try:
        return SentencePieceTokenizer(dict(zip(names, map(read_unzipped, paths), strict=False)))
    except (RuntimeError, ValueError) as error:
        raise damaged(paths[0].with_name(" or ".join(path.name for path in paths)), first_line(error)) from None


def _read_pair(model_file: Path) -> Pair:
    """Mozilla's names run the two codes together, and one of them is English."""
    stated = Config(model_file.parent, "heedful.json", optional=True)
    code, both = r"([a-z]{2,3}(?:[-_][A-Za-z]{4})?)", model_file.name.split(".")[1]
    match = re.fullmatch(f"(en)-?{code}", both) or re.fullmatch(f"{code}-?(en)", both)
    named = match.groups() if match else ("", "")
    with stated.blamed():
        codes = stated.get("source", named[0]), stated.get("target", named[1])
        source, target = (check_code(each) if each else None for each in codes)
    return Pair(source=source, target=target)


def _read_spec(config: Config) -> Spec:
    config.require(**IMPLEMENTED)
    sizes = config.get("dim-vocabs", list[int]())
    if len(sizes) != 2:
        raise damaged(config.path, "dim-vocabs is not two numbers")
    return Spec(
        vocab_size=sizes[0],
        target_vocab_size=None if config.get("tied-embeddings-all", False) else sizes[1],
        encoder_layers=config.get("enc-depth", 6),
        decoder_layers=config.get("dec-depth", 2),
        d_ff=config.get("transformer-dim-ffn", 2048),
        **even_heads(config.get("dim-emb", 512), config.get("transformer-heads", 8)),
        activation=config.choice("transformer-ffn-activation", "relu", {"relu": "relu"}),
        max_length=MAX_LENGTH,
        dropout=0.0,
        norm_epsilon=1e-6,
        positions="learned",  # as a table, since Marian's sinusoids are not quite the paper's
        attention_bias=True,
        output_bias=True,
        recurrent_decoder=True,
        blank_start=True,
    )


def _sinusoids(length: int, d_model: int) -> Floats:
    angles = np.arange(length)[:, None] / 10000 ** np.linspace(0, 1, d_model // 2)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def _their_name(spec: Spec, ours: str) -> str:
    if match := re.fullmatch(r"(\w+)\.layers\.(\d+)\.(.+)", ours):
        return f"{match[1]}_l{int(match[2]) + 1}_{LAYER[match[3]]}"
    names = {
        "embedding.weight": "encoder_Wemb" if spec.target_vocab_size else "Wemb",
        "target_embedding.weight": "decoder_Wemb",
        "output_bias": "decoder_ff_logit_out_b",
    }
    return names.get(ours, ours)


def _read_weights(path: Path) -> tuple[Spec, Weights]:
    settings, stored = read_marian_file(path)
    config = Config(path.parent, path.name, values=settings)
    with config.blamed():
        spec = _read_spec(config)
    # Marian's matrices are [inputs, outputs], and its vectors have one row.
    vectors = {_their_name(spec, name) for name, shape in weight_shapes(spec).items() if len(shape) == 1}
    tensors: Weights = {name: weight if name.endswith("Wemb") else weight.T for name, weight in stored.items()}
    tensors |= {name: stored[name].reshape(-1) for name in vectors & stored.keys()}
    tensors |= {f"{stack}.positions.weight": _sinusoids(MAX_LENGTH, spec.d_model) for stack in ("encoder", "decoder")}
    return spec, match_weights(path, spec, tensors, lambda ours: _their_name(spec, ours), settings="its settings")
