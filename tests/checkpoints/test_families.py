"""Every descendant against transformers: logits on tiny random folders, and whole jobs with real weights."""

import shutil

import numpy as np
import pytest
import torch
import transformers as t
from descendants import RATE, SAVERS, picture, spoken
from downloads import BART, BERT, FLAN, GPT2, MINILM, SMOLLM2, VIT, WHISPER
from folders import edit_config
from helpers import SENTENCES, backend_for, stepped
from safetensors.torch import load_file, save_file

import heedful
from heedful.checkpoints import open_model
from heedful.decoding.protocol import log_softmax
from heedful.nn.backend import build_model

VARIANTS = [
    *((family, {}) for family in SAVERS),
    ("gpt2", {"tie_word_embeddings": False, "n_inner": 30, "scale_attn_weights": False}),
    ("llama", {"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True, "num_key_value_heads": 6}),
    ("llama", {"rope_parameters": {"rope_type": "default", "rope_theta": 50.0}, "num_key_value_heads": 1}),
    ("bert", {"tie_word_embeddings": False, "hidden_act": "relu"}),
    ("bart", {"scale_embedding": True, "tie_word_embeddings": False}),
    ("whisper", {"scale_embedding": True, "tie_word_embeddings": False}),
]


def reference_of(folder):
    config = t.AutoConfig.from_pretrained(folder)
    return getattr(t, config.architectures[0]).from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")


def inputs_for(spec):
    """Ours, and the same under transformers' names."""
    random = torch.Generator().manual_seed(0)
    source, target = (torch.randint(4, 100, (1, length), generator=random) for length in (45, 37))
    if spec.front == "patches":
        pixels = torch.randn(1, 3, 48, 48, generator=random)
        return torch.nn.functional.unfold(pixels, 8, stride=8).mT, None, {"pixel_values": pixels}
    if spec.front == "frames":
        mel = torch.randn(1, 80, 3000, generator=random)
        return mel.mT, target, {"input_features": mel, "decoder_input_ids": target}
    if spec.translates:
        return source, target, {"input_ids": source, "decoder_input_ids": target}
    return source, None, {"input_ids": source}


@pytest.mark.parametrize(
    ("family", "changes"), VARIANTS, ids=[f"{family} {list(changes)}" for family, changes in VARIANTS]
)
@torch.no_grad()
def test_logits_and_attention_match_on_both_back_ends(tmp_path, family, changes):
    folder = SAVERS[family](tmp_path, **changes)
    spec, weights = open_model(folder).read_weights()
    first, second, named = inputs_for(spec)
    theirs = reference_of(folder)(**named, output_attentions=True)
    expected = theirs.logits[0].reshape(-1, spec.output_size)
    rows = len(expected)  # ViT has logits for its class token alone
    torch.testing.assert_close(build_model(spec, weights)(first, second)[0, :rows], expected, atol=1e-4, rtol=1e-5)

    source = first[0].numpy() if spec.features else first[0].tolist()
    target = source if second is None else second[0].tolist()
    kinds = ("attentions", "encoder_attentions", "decoder_attentions", "cross_attentions")
    looks = [torch.cat(theirs[kind]) for kind in kinds if theirs.get(kind)]
    for kind in ("torch", "float32"):
        backend = backend_for(kind, spec, weights)
        if not spec.decoder_layers:
            ours, skipped = log_softmax(backend.logits(backend.encode([source])[0][:rows])), 0
        elif spec.encoder_layers:
            ours, skipped = stepped(backend, source, target), 0
        else:
            ours, skipped = stepped(backend, source[:35], source[35:]), 35
        np.testing.assert_allclose(ours, expected[skipped:].log_softmax(-1), atol=1e-4, rtol=1e-5)
        seen = [weights for weights in backend.attention(source, target) if weights is not None]
        assert max(abs(own - their.numpy()).max() for own, their in zip(seen, looks, strict=True)) < 1e-4


def renamed(folder, rename):
    save_file({rename(k): w for k, w in load_file(folder / "model.safetensors").items()}, folder / "model.safetensors")


OTHER_NAMES = {
    "gpt2": lambda folder: renamed(folder, lambda name: name.removeprefix("transformer.")),
    "bert": lambda folder: renamed(
        folder, lambda n: n.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
    ),
    "bart": lambda folder: renamed(folder, lambda name: name.removeprefix("model.")),
    "vit": lambda folder: save_file(reference_of(folder).state_dict(), folder / "model.safetensors"),
}


@pytest.mark.parametrize("family", OTHER_NAMES)
def test_older_and_newer_names_give_the_same_weights(tmp_path, tiny, family):
    folder = shutil.copytree(tiny(family), tmp_path / "model")
    OTHER_NAMES[family](folder)
    assert load_file(folder / "model.safetensors").keys() != load_file(tiny(family) / "model.safetensors").keys()
    np.testing.assert_equal(*(open_model(each).read_weights()[1] for each in (folder, tiny(family))))


@pytest.mark.parametrize(
    ("family", "setting"),
    [
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
        ("gpt2", {"architectures": ["GPT2ForSequenceClassification"]}),
        ("llama", {"rope_scaling": {"rope_type": "llama3", "factor": 8.0}}),
        ("llama", {"rope_parameters": {"rope_type": "yarn"}}),
        ("llama", {"hidden_act": "relu2"}),
        ("llama", {"quantization_config": {"bits": 4}}),
        ("bert", {"position_embedding_type": "relative_key"}),
        ("bert", {"is_decoder": True}),
        ("bert", {"model_type": "mamba"}),
        ("bart", {"architectures": ["BartForSequenceClassification"]}),
        ("vit", {"num_channels": 1}),
        ("vit", {"patch_size": [8, 4]}),
        ("whisper", {"decoder_ffn_dim": 7}),
    ],
)
def test_an_unsupported_setting_is_refused_by_name(tmp_path, tiny, family, setting):
    shutil.copyfile(tiny(family) / "config.json", tmp_path / "config.json")
    edit_config(tmp_path, **setting)
    with pytest.raises(heedful.HeedfulError, match=f"config.json: {next(iter(setting))}"):
        heedful.load(tmp_path)


@pytest.mark.parametrize("family", ["gpt2", "llama", "bert", "bart", "vit", "whisper"])
def test_every_misshapen_tensor_is_reported(tmp_path, tiny, family):
    shutil.copyfile(tiny(family) / "config.json", tmp_path / "config.json")
    names = load_file(tiny(family) / "model.safetensors")
    save_file({name: torch.ones(5) for name in names}, tmp_path / "model.safetensors")
    with pytest.raises(heedful.HeedfulError, match="misshapen"):
        heedful.load(tmp_path)


@pytest.mark.parametrize(("family", "codes"), [("m2m100", ("fr", "de")), ("nllb", ("fra_Latn", "deu_Latn"))])
@pytest.mark.parametrize("backend", ["native", "torch"])
def test_many_languages_translate_as_in_transformers(tiny, family, codes, backend):
    tokenizer, reference = t.AutoTokenizer.from_pretrained(tiny(family), src_lang=codes[0]), reference_of(tiny(family))
    translator = heedful.Translator.load(tiny(family), backend=backend, precision="float32", raw=True, max_length=9)
    results = translator.translate(SENTENCES[:4], source="fr", target="de", beam=1, length_penalty=0)
    tag = tokenizer.convert_tokens_to_ids(codes[1]) if family == "nllb" else tokenizer.get_lang_id(codes[1])
    start, banned = torch.tensor([[2, tag]]), translator.router.models[0].banned
    for text, result in zip(SENTENCES, results, strict=False):
        source = tokenizer(text, return_tensors="pt")
        output = reference.generate(**source, decoder_input_ids=start, max_new_tokens=9, suppress_tokens=banned)
        assert result.text.replace("⁇", "").split() == tokenizer.decode(output[0, 2:], skip_special_tokens=True).split()
        target = torch.cat([output[0, : 2 + result.sentences[0].tokens], torch.tensor([2])])
        scores = reference(**source, decoder_input_ids=target[None, :-1]).logits[0].log_softmax(-1)
        assert result.sentences[0].score == pytest.approx(scores[1:].gather(1, target[2:, None]).sum().item(), abs=1e-3)


def real(name, kind):
    return heedful.load(name, precision="float32"), kind.from_pretrained(name, dtype=torch.float32)


def continued(model, tokenizer, given):
    output = model.generate(**given, max_new_tokens=16, do_sample=False, pad_token_id=0)
    return tokenizer.decode(output[0, given["input_ids"].size(1) :], skip_special_tokens=True)


@pytest.mark.parametrize("name", [None, pytest.param(SMOLLM2, marks=pytest.mark.large)])
def test_a_chat_is_answered_as_transformers_does(tiny, name):
    name = name or tiny("llama")
    (ours, theirs), tokenizer = real(name, t.AutoModelForCausalLM), t.AutoTokenizer.from_pretrained(name)
    turns = [("user", "I am Ada."), ("assistant", "Hello!"), ("user", "What is my name?")]
    messages = [{"role": role, "content": content} for role, content in turns]
    given = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    assert ours._chat.prompt(messages) == given["input_ids"][0].tolist()
    assert ours.chat(messages, max_tokens=16).text == continued(theirs, tokenizer, given)


@pytest.mark.parametrize("name", [GPT2, pytest.param(SMOLLM2, marks=pytest.mark.large)])
def test_real_language_models_write_what_transformers_does(name):
    (ours, theirs), tokenizer = real(name, t.AutoModelForCausalLM), t.AutoTokenizer.from_pretrained(name)
    prompts = ["The", " ".join(SENTENCES[:5]) + "\n\n1. Größe"]
    expected = [continued(theirs, tokenizer, tokenizer(prompt, return_tensors="pt")) for prompt in prompts]
    assert [each.text for each in ours.generate(prompts, max_tokens=16)] == expected

    tokens = tokenizer(" ".join(SENTENCES), return_tensors="pt").input_ids
    engine, ids = heedful.load(name)._writer.backend, tokens[0].tolist()
    scores = log_softmax(engine.logits(engine.decoder().read_whole([], ids[:-1], {})))
    assert -scores[np.arange(len(scores)), ids[1:]].mean() < theirs(tokens, labels=tokens).loss.item() + 0.04  # tamed


@pytest.mark.parametrize("name", [FLAN, pytest.param(BART, marks=pytest.mark.large)])
def test_real_text_to_text_models_write_what_transformers_does(name):
    (ours, theirs), tokenizer = real(name, t.AutoModelForSeq2SeqLM), t.AutoTokenizer.from_pretrained(name)
    text = "summarize: " + " ".join(SENTENCES[2:6])
    output = theirs.generate(**tokenizer(text, return_tensors="pt"), max_new_tokens=20, num_beams=1)
    assert ours.generate(text, max_tokens=20).text == tokenizer.decode(output[0], skip_special_tokens=True).lstrip()


def test_real_bert_fills_masks_as_transformers_does():
    text = "The [MASK] didn't cross the Straße because it was too [MASK]."
    expected = t.pipeline("fill-mask", BERT)(text)
    for guesses, theirs in zip(heedful.load(BERT, precision="float32").fill_mask(text), expected, strict=True):
        assert [(each.label, each.index) for each in guesses] == [(each["token_str"], each["token"]) for each in theirs]
        assert [each.probability for each in guesses] == pytest.approx([each["score"] for each in theirs], abs=1e-4)


def test_real_minilm_embeds_as_transformers_does():
    ours, theirs = real(MINILM, t.AutoModel)
    given = t.AutoTokenizer.from_pretrained(MINILM)([*SENTENCES, SENTENCES[5] * 9], padding=True, return_tensors="pt")
    expected = torch.nn.functional.normalize((theirs(**given)[0] * given.attention_mask[..., None]).sum(1)).detach()
    np.testing.assert_allclose(ours.embed([*SENTENCES, SENTENCES[5] * 9]), expected, atol=1e-5)
    assert (heedful.load(MINILM).embed(SENTENCES) * expected[:-1].numpy()).sum(1).min() > 0.99


def test_real_vit_classifies_as_transformers_does(tmp_path):
    picture().save(tmp_path / "rings.png")
    ours, theirs = real(VIT, t.AutoModelForImageClassification)
    pixels = t.ViTImageProcessorPil.from_pretrained(VIT)(picture(), return_tensors="pt")
    chances, indices = theirs(**pixels).logits[0].softmax(0).topk(5)
    guesses = ours.classify(tmp_path / "rings.png")
    assert [each.label for each in guesses] == [theirs.config.id2label[index] for index in indices.tolist()]
    assert [each.probability for each in guesses] == pytest.approx(chances.tolist(), abs=1e-4)


@pytest.fixture(scope="module")
def whispers():
    return *real(WHISPER, t.AutoModelForSpeechSeq2Seq), t.AutoProcessor.from_pretrained(WHISPER)


@pytest.mark.parametrize(
    ("text", "voice"),
    [(SENTENCES[2], "en-us"), ("Guten Morgen, wie geht es dir heute?", "de"), (" ".join(SENTENCES), "en-us")],
    ids=["short", "German", "past 30 seconds"],
)
def test_real_whisper_transcribes_as_transformers_does(tmp_path, whispers, text, voice):
    ours, theirs, processor = whispers
    sound = spoken(text, tmp_path, voice)
    is_long = len(sound) > 30 * RATE
    assert is_long == (len(text) > 100)
    whole = {"truncation": False, "padding": "longest", "return_attention_mask": True} if is_long else {}
    given = processor(sound, sampling_rate=RATE, return_tensors="pt", **whole)
    language = processor.decode(theirs.detect_language(given.input_features))
    output = theirs.generate(**given, language=language, return_timestamps=is_long, return_segments=True)
    transcript = ours.transcribe((sound, RATE))
    assert transcript.text == processor.decode(output["sequences"][0], skip_special_tokens=True).strip()
    assert f"<|{transcript.language}|>" == language
    if is_long:
        starts = [float(segment["start"]) for segment in output["segments"][0]]
        assert [segment.start for segment in transcript.segments] == pytest.approx(starts)
