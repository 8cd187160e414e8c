"""What `heedful export` writes, loaded by transformers."""

import pytest
import torch
from folders import save_flan, save_marian, save_t5
from helpers import SENTENCES, T5_SMALL, random_weights, tiny_spec
from toy import run_here
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from heedful import Translator
from heedful.checkpoints import open_checkpoint, save_checkpoint
from heedful.core.languages import Pair
from heedful.nn.backend import build_model
from heedful.training.vocabulary import TOKENS, add_letters, learn_vocabulary

TEXT = "Ärger at 5 o'clock, in Łódź."


def trained_here(folder, **options):
    tokenizer = learn_vocabulary(zip(SENTENCES, SENTENCES, strict=True), 400)
    spec = tiny_spec(**{"vocab_size": tokenizer.size(target=False), "d_k": 8, "d_v": 8} | options)
    weights = random_weights(spec)
    weights["embedding.weight"][3:259] *= 0.01  # stray bytes are no text, and each tokenizer shows them its own way
    save_checkpoint(folder, spec, weights, tokenizer, TOKENS, [Pair(source="en", target="de")])
    return folder


def tuned(model, folder):
    checkpoint = open_checkpoint(model)
    tokenizer, spec, weights, *_ = add_letters(checkpoint.tokenizer, *checkpoint.read_weights(), [(TEXT, TEXT)])
    save_checkpoint(folder, spec, weights, tokenizer, checkpoint.tokens, checkpoint.pairs[:1])
    return folder


MODELS = {
    "post-norm": (trained_here, "MarianMTModel"),
    "untied": (lambda f: trained_here(f, tie_output=False, activation="gelu_tanh"), "MarianMTModel"),
    "pre-norm": (lambda f: trained_here(f, norm_first=True), "PegasusForConditionalGeneration"),
    "t5": (lambda f: tuned(T5_SMALL, f), "T5ForConditionalGeneration"),
    "flan-t5": (lambda f: tuned(save_flan(f.with_name("flan")), f), "T5ForConditionalGeneration"),
    "t5 with tokenizer.json": (lambda f: tuned(save_t5(f.with_name("t5")), f), "T5ForConditionalGeneration"),
    "marian": (lambda f: tuned(save_marian(f.with_name("marian")), f), "MarianMTModel"),
    "two vocabularies": (lambda f: tuned(save_marian(f.with_name("marian"), separate=True), f), "MarianMTModel"),
}


@pytest.mark.parametrize("name", MODELS)
def test_transformers_gives_the_same_tokens_logits_and_text(tmp_path, name):
    make, architecture = MODELS[name]
    folder, out = make(tmp_path / "ours"), tmp_path / "exported"
    assert run_here(["export", "--model", folder, "--out", out]) == 0
    model, loading = AutoModelForSeq2SeqLM.from_pretrained(out, output_loading_info=True)
    assert type(model).__name__ == architecture and not any(loading.values())

    checkpoint, tokenizer = open_checkpoint(folder), AutoTokenizer.from_pretrained(out)
    prompt = checkpoint.pairs[0].prefix + TEXT
    source = tokenizer(prompt, return_tensors="pt").input_ids
    assert source[0].tolist() == [*checkpoint.tokenizer.encode(prompt), checkpoint.tokens.end]
    output = model.generate(source, num_beams=1, max_new_tokens=10)
    with torch.no_grad():
        ours = build_model(*checkpoint.read_weights())(source, output)
        torch.testing.assert_close(model(input_ids=source, decoder_input_ids=output).logits, ours, atol=1e-4, rtol=1e-5)
    expected = tokenizer.decode(output[0, 1:], skip_special_tokens=True).split()
    for each in (folder, out):
        (result,) = Translator.load(each, precision="float32", raw=True).translate([TEXT], beam=1, max_length=10)
        assert result.text.split() == expected


@pytest.mark.parametrize("option", [{"d_k": 5}, {"norm": "rms"}, {"gated": True}, {"positions": "relative"}])
def test_maths_that_transformers_lacks_is_refused(tmp_path, capfd, option):
    assert run_here(["export", "--model", trained_here(tmp_path / "ours", **option), "--out", tmp_path / "out"]) == 1
    assert "cannot be exported" in capfd.readouterr().err and [path.name for path in tmp_path.iterdir()] == ["ours"]


def test_an_existing_folder_is_not_written_over(tmp_path, capfd):
    folder = trained_here(tmp_path / "ours")
    assert run_here(["export", "--model", folder, "--out", folder]) == 1
    assert "already exists" in capfd.readouterr().err
