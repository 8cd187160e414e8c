"""Foreign model folders with random weights, saved by transformers itself."""

import io
import json
import random
import re
import shutil

import sentencepiece
import torch
from helpers import SENTENCES, T5_SMALL
from safetensors.torch import load_file, save_file
from transformers import (
    AutoTokenizer,
    MarianConfig,
    MarianMTModel,
    MarianTokenizer,
    T5Config,
    T5ForConditionalGeneration,
)

from heedful.checkpoints import open_checkpoint

GERMAN = ["Das Tier war zu müde.", "Guten Morgen, schöne Grüße!", "Warum ist die Bücherei geschlossen?"]


def train_pieces(sentences, size, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def vocabulary(models, end, extra=()):
    """Shuffled, so that no id is SentencePiece's own. <pad> is last."""
    processors = [sentencepiece.SentencePieceProcessor(model_proto=model) for model in models]
    pieces = sorted({p.id_to_piece(n) for p in processors for n in range(3, p.vocab_size())} | {"<unk>", *extra})
    random.Random(0).shuffle(pieces)
    pieces.insert(end, "</s>")
    return {piece: n for n, piece in enumerate([*pieces, "<pad>"])}


def randomise(model):
    """transformers starts biases at zero and norms at one, which would hide a mix-up."""
    torch.manual_seed(0)
    with torch.no_grad():
        for name, weight in model.state_dict().items():
            if "embed_positions" not in name or model.config.model_type != "marian":  # whose sinusoids are not saved
                scale = weight[0].numel() ** -0.5 if weight.ndim > 1 and "bias" not in name else 0.2
                weight.normal_(1.0 if re.search(r"(norm|ln_)\w*\.weight", name.lower()) else 0.0, scale)
    return model.eval()


def save_marian(folder, *, end=0, tags=(), separate=False, languages=("en", "de"), save=None, **changes):
    folder.mkdir(exist_ok=True)
    source, target = train_pieces(SENTENCES, 120), train_pieces(GERMAN, 60)
    vocab = vocabulary([source] if separate else [source, target], end, tags)
    target_vocab = vocabulary([target], end) if separate else vocab
    (folder / "source.spm").write_bytes(source)
    (folder / "target.spm").write_bytes(target)
    (folder / "vocab.json").write_text(json.dumps(vocab))
    if separate:
        (folder / "target_vocab.json").write_text(json.dumps(target_vocab))
    MarianTokenizer(
        *(str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")),
        target_vocab_file=str(folder / "target_vocab.json") if separate else None,
        separate_vocabs=separate,
        source_lang=languages[0],
        target_lang=languages[1],
    ).save_pretrained(folder)

    settings = {
        "vocab_size": len(vocab),
        "decoder_vocab_size": len(target_vocab),
        "share_encoder_decoder_embeddings": not separate,
        "d_model": 32,
        "encoder_layers": 2,
        "decoder_layers": 3,
        "encoder_ffn_dim": 50,
        "decoder_ffn_dim": 50,
        "encoder_attention_heads": 4,
        "decoder_attention_heads": 4,
        "max_position_embeddings": 200,
        "activation_function": "swish",
        "scale_embedding": True,
        "pad_token_id": target_vocab["<pad>"],
        "decoder_start_token_id": target_vocab["<pad>"],
        "eos_token_id": end,
        "forced_eos_token_id": None,
    }
    model = randomise(MarianMTModel(MarianConfig(**settings | changes)))
    model.save_pretrained(folder)
    if save:
        (folder / "model.safetensors").unlink()
        save(model, folder)
    return folder


def save_t5(folder, **changes):
    settings = {"d_model": 24, "d_kv": 10, "d_ff": 40, "num_layers": 2, "num_decoder_layers": 1, "num_heads": 3}
    config = T5Config(**settings | changes, decoder_start_token_id=0)
    randomise(T5ForConditionalGeneration(config)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(T5_SMALL).save_pretrained(folder)
    return folder


def save_flan(folder):
    """In flan-t5's layout, which transformers reads but no longer writes: the output has a matrix of its own."""
    save_t5(folder, feed_forward_proj="gated-gelu")
    tensors = load_file(folder / "model.safetensors")
    tensors["lm_head.weight"] = tensors["shared.weight"].flip(0)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    edit_config(folder, tie_word_embeddings=False, remove=["scale_decoder_outputs"])
    shutil.copyfile(open_checkpoint(T5_SMALL).folder / "spiece.model", folder / "spiece.model")
    return folder


def edit_config(folder, remove=(), **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(json.dumps({key: config[key] for key in config if key not in remove}))
