"""Foreign checkpoints against transformers: the same tokens, logits and greedy text, on both back ends."""

import json
import shutil

import numpy as np
import pytest
import torch
from downloads import FLAN
from folders import edit_config, save_flan, save_marian, save_t5
from helpers import SENTENCES, T5_SMALL, backend_for, stepped
from safetensors.torch import save_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from heedful import Translator
from heedful.checkpoints import open_checkpoint
from heedful.nn.backend import build_model

T5_PREFIX = "translate English to German: "


def assert_parity(ours, theirs=None, prefix="", target="de", sentences=SENTENCES[:3], max_length=12):
    reference = AutoModelForSeq2SeqLM.from_pretrained(theirs or ours, dtype=torch.float32).eval()
    tokenizer, checkpoint = AutoTokenizer.from_pretrained(theirs or ours), open_checkpoint(ours)
    spec, weights = checkpoint.read_weights()
    texts = []
    for sentence in sentences:
        source = tokenizer(prefix + sentence, return_tensors="pt").input_ids
        assert [*checkpoint.tokenizer.encode(prefix + sentence), checkpoint.tokens.end] == source[0].tolist()
        banned = [reference.config.pad_token_id, *range(32_000, spec.output_size)]  # T5's sentinels write no text
        output = reference.generate(source, num_beams=1, max_new_tokens=max_length, suppress_tokens=banned)
        texts.append(tokenizer.decode(output[0, 1:], skip_special_tokens=True).split())

    with torch.no_grad():
        expected = reference(input_ids=source, decoder_input_ids=output).logits
        torch.testing.assert_close(build_model(spec, weights)(source, output), expected, atol=1e-4, rtol=1e-5)
    for kind in ("torch", "float32"):
        steps = stepped(backend_for(kind, spec, weights), source[0].tolist(), output[0].tolist())
        np.testing.assert_allclose(steps, expected[0].log_softmax(-1), atol=1e-4, rtol=1e-5)
    for backend in ("native", "torch"):
        translator = Translator.load(ours, target=target, backend=backend, precision="float32", raw=True)
        results = translator.translate(sentences, beam=1, max_length=max_length)
        assert [result.text.replace("⁇", "").split() for result in results] == texts


@pytest.mark.parametrize("model", [T5_SMALL, FLAN])
def test_real_t5(model):
    assert_parity(model, prefix=T5_PREFIX, sentences=[SENTENCES[n] for n in (0, 1, 5)], max_length=60)


@pytest.mark.parametrize("feed_forward", ["relu", "gated-gelu", "gated-silu"])
def test_t5_as_transformers_saves_it_today(tmp_path, feed_forward):
    assert_parity(save_t5(tmp_path, feed_forward_proj=feed_forward), prefix=T5_PREFIX)


def test_flan_t5_saved_again_claims_to_be_tied(tmp_path):
    flan, again = save_flan(tmp_path / "flan"), tmp_path / "again"
    AutoModelForSeq2SeqLM.from_pretrained(flan).save_pretrained(again)
    AutoTokenizer.from_pretrained(flan).save_pretrained(again)
    assert json.loads((again / "config.json").read_text())["tie_word_embeddings"]
    assert not open_checkpoint(again).read_weights()[0].tie_output
    assert_parity(again, flan, prefix=T5_PREFIX)


def as_bin(zipped=True, dtype=torch.float32):
    def save(model, folder):
        torch.save(model.to(dtype).state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)

    return save


def as_safetensors(dtype):
    def save(model, folder):
        stored = {name: w.to(dtype).clone() for name, w in model.state_dict().items() if "positions" not in name}
        save_file(stored, folder / "model.safetensors", {"format": "pt"})

    return save


def with_another_output_matrix(model, folder):
    state = model.state_dict()
    torch.save(state | {"lm_head.weight": state["lm_head.weight"].flip(0)}, folder / "pytorch_model.bin")


def without_positions(save):
    """transformers would use the rounded table that such a file holds, where we compute the exact one."""

    def wrapped(model, folder):
        del model.model.encoder.embed_positions, model.model.decoder.embed_positions
        save(model, folder)

    return wrapped


MARIAN_TRAPS = {
    "swish": {},
    "relu": {"activation_function": "relu"},
    "gelu, unscaled embeddings": {"activation_function": "gelu", "scale_embedding": False},
    "odd width": {"d_model": 35, "encoder_attention_heads": 5, "decoder_attention_heads": 5},
    "another end id": {"end": 43},
    "separate vocabularies": {"separate": True},
    "untied": {"tie_word_embeddings": False},
    "claims to be tied": {"save": with_another_output_matrix},
    "zipped bin": {"save": as_bin()},
    "plain bin": {"save": as_bin(zipped=False)},
    "float16 bin": {"save": without_positions(as_bin(dtype=torch.float16))},
    "bfloat16 plain bin": {"save": without_positions(as_bin(zipped=False, dtype=torch.bfloat16))},
    "float16": {"save": as_safetensors(torch.float16)},
    "bfloat16": {"save": as_safetensors(torch.bfloat16)},
    "float64": {"save": as_safetensors(torch.float64)},
    "float8": {"save": as_safetensors(torch.float8_e4m3fn)},
    "shards": {"save": lambda model, folder: model.save_pretrained(folder, max_shard_size="40KB")},
}


@pytest.mark.parametrize("trap", MARIAN_TRAPS)
def test_marian(tmp_path, trap):
    assert_parity(save_marian(tmp_path, **MARIAN_TRAPS[trap]))


def test_marian_with_a_tag_for_each_target(tmp_path):
    folder = save_marian(tmp_path, tags=[">>fra<<", ">>pt_br<<", ">>pt<<"], languages=("en", "ROMANCE"))
    assert_parity(folder, prefix=">>fra<< ", target="fr")
    translator = Translator.load(folder, max_length=5, raw=True)
    by_code = {code: translator.translate(["Yes."], target=code)[0].sentences[0].score for code in ("pt", "pt-BR")}
    assert by_code["pt"] != by_code["pt-BR"]
    assert translator.translate([">>pt_br<< Yes."], target="fr")[0].sentences[0].score == by_code["pt-BR"]


def test_marian_that_calls_itself_bart_and_has_no_start_id(tmp_path, marian):
    folder = shutil.copytree(marian, tmp_path / "model")
    edit_config(folder, model_type="bart", remove=["decoder_start_token_id"])
    assert_parity(folder, marian)


def test_marian_with_an_output_matrix_that_was_never_filled_in(tmp_path, marian):
    def with_a_leftover(model, folder):
        state = model.state_dict()
        leftover = torch.randn_like(state["lm_head.weight"]) * model.config.init_std
        torch.save(state | {"lm_head.weight": leftover}, folder / "pytorch_model.bin")

    assert_parity(save_marian(tmp_path, save=with_a_leftover), marian)


def test_marian_never_writes_its_pad(tmp_path):
    def loving_pad(model, folder):
        model.final_logits_bias[0, -1] = 30
        model.save_pretrained(folder)

    assert_parity(save_marian(tmp_path, save=loving_pad))
