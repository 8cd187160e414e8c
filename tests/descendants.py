"""Tiny random folders of each descendant, saved by transformers, and things for them to read."""

import json
import shutil
import subprocess

import numpy as np
import soundfile
import soxr
import tokenizers
import transformers as t
from downloads import BART, BERT, GPT2, WHISPER
from folders import GERMAN, randomise, save_t5, train_pieces
from helpers import SENTENCES
from huggingface_hub import hf_hub_download
from PIL import Image

RATE = 16_000
CHAT_TEMPLATE = """{% if messages[0].role != 'system' %}<|im_start|>system
Be helpful.<|im_end|>
{% endif %}
{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""

ENCODER = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3, "intermediate_size": 40}
BOTH = {"d_model": 24, "encoder_layers": 2, "decoder_layers": 3}
BOTH |= {f"{s}_{k}": n for s in ("encoder", "decoder") for k, n in [("ffn_dim", 40), ("attention_heads", 3)]}


def saved(folder, model, real=None, *files):
    """The files that hold no weights come from the real model."""
    randomise(model).save_pretrained(folder)
    for name in files:
        shutil.copyfile(hf_hub_download(real, name), folder / name)
    return folder


def save_gpt2(folder, kind=t.GPT2LMHeadModel, **changes):
    config = t.GPT2Config(**{"n_embd": 24, "n_layer": 2, "n_head": 3, "n_positions": 96} | changes)
    return saved(folder, kind(config), GPT2, "tokenizer.json")


def save_llama(folder, **changes):
    learnt = tokenizers.ByteLevelBPETokenizer()
    specials = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    learnt.train_from_iterator(SENTENCES + GERMAN, 600, 1, special_tokens=specials, show_progress=False)
    learnt.save(str(folder / "tokenizer.json"))
    named = {"tokenizer_class": "GPT2Tokenizer", "bos_token": specials[1], "eos_token": specials[2]}
    (folder / "tokenizer_config.json").write_text(json.dumps(named | {"chat_template": CHAT_TEMPLATE}))
    settings = {"vocab_size": 600, "num_attention_heads": 6, "num_key_value_heads": 2, "head_dim": 10}
    config = t.LlamaConfig(**ENCODER | settings | {"max_position_embeddings": 128} | changes)
    return saved(folder, t.LlamaForCausalLM(config))


def save_bert(folder, kind=t.BertForMaskedLM, **changes):
    return saved(folder, kind(t.BertConfig(**ENCODER | changes)), BERT, "tokenizer.json", "tokenizer_config.json")


def save_bart(folder, **changes):
    config = t.BartConfig(**BOTH | {"max_position_embeddings": 128} | changes)
    return saved(folder, t.BartForConditionalGeneration(config), BART, "tokenizer.json")


def save_vit(folder, **changes):
    config = t.ViTConfig(**ENCODER | {"image_size": 48, "patch_size": 8, "num_labels": 7} | changes)
    t.ViTImageProcessorPil(size={"height": 48, "width": 48}).save_pretrained(folder)
    return saved(folder, t.ViTForImageClassification(config))


def save_whisper(folder, **changes):
    ids = {"decoder_start_token_id": 50258, "eos_token_id": 50257, "max_target_positions": 48}
    model = t.WhisperForConditionalGeneration(t.WhisperConfig(**BOTH | ids | changes))
    return saved(folder, model, WHISPER, "tokenizer.json", "generation_config.json", "preprocessor_config.json")


def _save_m2m100_weights(folder, size):
    config = t.M2M100Config(**BOTH, vocab_size=size, max_position_embeddings=200)
    model = randomise(t.M2M100ForConditionalGeneration(config))
    model.model.shared.weight.data *= 0.3  # or it would only repeat the last token
    model.save_pretrained(folder)
    return folder


def save_m2m100(folder):
    import sentencepiece

    (folder / "pieces").write_bytes(train_pieces(SENTENCES + GERMAN, 150))
    cutter = sentencepiece.SentencePieceProcessor(str(folder / "pieces"))
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(map(cutter.id_to_piece, range(3, cutter.vocab_size())))]
    (folder / "ids").write_text(json.dumps({piece: n for n, piece in enumerate(pieces)}))
    t.M2M100Tokenizer(str(folder / "ids"), str(folder / "pieces")).save_pretrained(folder)
    return _save_m2m100_weights(folder, len(pieces) + 108)


def save_nllb(folder):
    learnt = tokenizers.SentencePieceBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    learnt.train_from_iterator(SENTENCES + GERMAN, 150, 1, special_tokens=specials, show_progress=False)
    model = json.loads(learnt.to_str())["model"]
    tokenizer = t.NllbTokenizer(vocab=model["vocab"], merges=list(map(tuple, model["merges"])))
    tokenizer.save_pretrained(folder)
    return _save_m2m100_weights(folder, len(tokenizer) + 2)


SAVERS = {
    "gpt2": save_gpt2,
    "llama": save_llama,
    "bert": save_bert,
    "t5": save_t5,
    "bart": save_bart,
    "m2m100": save_m2m100,
    "nllb": save_nllb,
    "vit": save_vit,
    "whisper": save_whisper,
}


def picture():
    """Coloured rings, wider than they are tall."""
    y, x = np.mgrid[:150, :230]
    rings = [np.sin(np.hypot(x - 90, y - 70) / period) for period in (5, 9, 14)]
    return Image.fromarray((127 + 127 * np.stack(rings, -1)).astype(np.uint8))


def spoken(text, folder, voice="en-us"):
    subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", folder / "spoken.wav", text], check=True)
    return soxr.resample(*soundfile.read(folder / "spoken.wav", dtype="float32"), RATE)
