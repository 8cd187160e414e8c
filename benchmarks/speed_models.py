"""Makes the models that speed.py times, each as a transformers folder and converted for CTranslate2."""

import json
import shutil
import sys
from pathlib import Path

import torch
from ctranslate2.converters import TransformersConverter
from sentencepiece import SentencePieceProcessor
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

from heedful.checkpoints import open_checkpoint

T5 = "google-t5/t5-small"


def paper_base(folder: Path, pieces_file: Path) -> None:
    """The paper's base model with random weights. It never chooses to end, so the length limit fixes its output."""
    pieces = SentencePieceProcessor(str(pieces_file))
    words = [pieces.id_to_piece(n) for n in range(1, pieces.vocab_size())]  # </s> and <unk> come first
    words += [f"spare{n}" for n in range(36_999 - len(words))] + ["<pad>"]
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps({word: n for n, word in enumerate(words)}))
    for name in ("source.spm", "target.spm"):
        shutil.copyfile(pieces_file, folder / name)
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    MarianTokenizer(*files, source_lang="en", target_lang="de").save_pretrained(folder)
    sizes = {"layers": 6, "ffn_dim": 2048, "attention_heads": 8}
    config = MarianConfig(
        vocab_size=37_000,
        d_model=512,
        activation_function="relu",
        scale_embedding=True,
        max_position_embeddings=512,
        pad_token_id=36_999,
        decoder_start_token_id=36_999,
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()},
    )
    torch.manual_seed(0)
    model = MarianMTModel(config)
    model.final_logits_bias[0, config.eos_token_id] = -1e4
    model.save_pretrained(folder)


def main(work: Path, model: str) -> None:
    pieces_file = open_checkpoint(T5).folder / "spiece.model"
    shutil.copyfile(pieces_file, work / "spiece.model")
    if model == "base":
        paper_base(work / "base", pieces_file)
    source = str(work / "base") if model == "base" else T5
    TransformersConverter(source).convert(str(work / f"{model}.ct2"), quantization="int8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
