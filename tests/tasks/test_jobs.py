"""The descendants' jobs as users meet them: relations that must hold, the command line, and bad input."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import soxr
import torch
import transformers as t
from descendants import RATE, picture, save_bart, save_llama, spoken
from downloads import FLAN, MINILM, WHISPER
from helpers import SENTENCES, assert_refused
from helpers import heedful as command
from serving import Server
from toy import run_here

import heedful
from heedful import HeedfulError
from heedful.decoding.protocol import log_softmax
from heedful.decoding.sampling import Generation, Sampling
from heedful.tasks import chat

PROMPTS = ["A", SENTENCES[1], " ".join(SENTENCES[2:6]), SENTENCES[0]]
RUNTIMES = [{}, {"precision": "float32"}, {"backend": "torch"}]


@pytest.fixture(scope="module")
def whisper():
    return heedful.load(WHISPER)


@pytest.mark.parametrize("runtime", RUNTIMES, ids=str)
@pytest.mark.parametrize("family", ["gpt2", "llama", "t5", "bart"])
def test_prompts_give_the_same_in_a_batch_alone_and_streamed(tiny, family, runtime):
    model, other = (
        heedful.load(tiny(family), **runtime),
        heedful.load(tiny(family), **runtime, threads=1 if not runtime else None),
    )
    for options in ({}, {"seed": 3, "top_k": 20}):
        together = model.generate(PROMPTS, max_tokens=8, **options)
        assert together == [other.generate(prompt, max_tokens=8, **options) for prompt in PROMPTS]
        assert "".join(model.stream(PROMPTS[2], max_tokens=8, **options)) == together[2].text


def test_embeddings_are_the_same_in_a_batch_as_alone(tiny):
    for runtime in RUNTIMES:
        model = heedful.load(tiny("bert"), **runtime)
        alone = [model.embed(text) for text in PROMPTS]
        np.testing.assert_allclose(model.embed(PROMPTS * 20), alone * 20, rtol=0, atol=1e-5 * ("backend" in runtime))
    assert model.embed([]).shape == (0, 24)


@pytest.mark.parametrize(("mode", "pool"), [("cls_token", lambda x: x[0]), ("max_tokens", lambda x: x.max(0)[0])])
def test_pooling_follows_the_folder(tmp_path, tiny, mode, pool):
    folder = shutil.copytree(tiny("bert"), tmp_path / "model")
    modules = [{"type": "models.Transformer", "path": ""}, {"type": "models.Pooling", "path": "1_Pooling"}]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{mode}": True}))
    given = t.AutoTokenizer.from_pretrained(folder)("Good morning.", return_tensors="pt")
    expected = pool(t.BertModel.from_pretrained(folder)(**given)[0][0]).detach()
    np.testing.assert_allclose(heedful.load(folder, precision="float32").embed("Good morning."), expected, atol=1e-4)
    (folder / "modules.json").write_text(json.dumps([*modules, {"type": "models.Dense", "path": "2_Dense"}]))
    with pytest.raises(HeedfulError, match="Dense is not supported"):
        heedful.load(folder).embed("Good morning.")


def test_sampling_draws_from_the_distribution_that_transformers_does():
    logits = np.random.default_rng(0).standard_normal(30).astype(np.float32) * 2
    sampling, scores = Sampling(temperature=1.7, top_k=12, top_p=0.8, seed=0), torch.tensor(logits[None])
    for warper in t.TemperatureLogitsWarper(1.7), t.TopKLogitsWarper(12), t.TopPLogitsWarper(0.8):
        scores = warper(None, scores)
    expected, search = scores[0].softmax(0).numpy(), Generation([], 0, (), 10**6, sampling, None)
    np.testing.assert_allclose(sampling.chances(log_softmax(logits)), expected, atol=1e-6)
    for _ in range(4000):
        search.advance([[]], log_softmax(logits)[None], [])
    counts = np.bincount(search.written, minlength=30)
    np.testing.assert_allclose(counts / 4000, expected, atol=0.025)
    assert not counts[expected == 0].any()


def test_a_seed_repeats_and_the_narrowest_sampling_is_greedy(tiny):
    model = heedful.load(tiny("gpt2"))
    first, again, other, greedy = (model.generate("A", max_tokens=9, seed=seed) for seed in (0, 0, 1, None))
    assert first == again != other != greedy
    for options in ({"top_k": 1}, {"top_p": 1e-9}, {"temperature": 0}, {"temperature": 1e-300}):
        assert model.generate("A", max_tokens=9, **options) == greedy
    for options in ({"top_k": 0}, {"top_p": 1.5}, {"temperature": -1}, {"seed": "a"}, {"max_tokens": 0}):
        with pytest.raises(ValueError, match=next(iter(options))):
            model.generate("A", **options)


def test_a_folders_rules_for_writing_are_kept(tmp_path):
    reference = t.BartForConditionalGeneration.from_pretrained(save_bart(tmp_path))
    reference.final_logits_bias[0, [2, 70, 80, 90]] = torch.tensor([19.0, 18, 17, 16])  # it longs to end, or to repeat
    reference.generation_config.update(
        min_length=14, no_repeat_ngram_size=2, forced_bos_token_id=0, suppress_tokens=[80]
    )
    reference.save_pretrained(tmp_path)
    tokenizer = t.AutoTokenizer.from_pretrained(tmp_path)
    for limit in (7, 30):
        output = reference.generate(**tokenizer("Yes.", return_tensors="pt"), max_new_tokens=limit)[0]
        result = heedful.load(tmp_path, precision="float32").generate("Yes.", max_tokens=limit)
        assert (result.text, result.cut) == (tokenizer.decode(output, skip_special_tokens=True).lstrip(), limit == 7)


def test_the_context_bounds_the_prompt_and_the_text(tiny):
    model = heedful.load(tiny("gpt2"))
    assert [(each.tokens, each.cut) for each in model.generate([" a" * 90, " a" * 96])] == [(7, True), (1, True)]
    assert model.generate("", max_tokens=3) == model.generate("<|endoftext|>", max_tokens=3)
    for text, size in [(" a" * 97, "97 tokens"), ("a" * 10**7, "10,000,000 characters")]:
        with pytest.raises(HeedfulError, match=f"text 2: it has {size}, and the model's context holds 96"):
            model.generate(["Yes", text])


def test_a_character_of_several_tokens_is_streamed_whole(tiny):
    writer = heedful.load(tiny("gpt2"))._writer
    tokens = writer.prompt(0, "é🙂 字")

    def steer(written, log_probabilities):
        log_probabilities[tokens[len(written)]] = 1

    assert len(tokens) > 4
    assert list(writer._pieces(Generation([], 0, (), len(tokens), Sampling(), steer), [])) == ["é", "🙂", " ", "字"]


def test_t5_with_only_sentencepieces_file_writes_the_same(tmp_path):
    from heedful.checkpoints import open_model

    whole = open_model("google-t5/t5-small").folder
    for name in ("config.json", "model.safetensors", "spiece.model"):
        (tmp_path / name).symlink_to(whole / name)
    ours, usual = (
        heedful.load(folder).generate(f"translate English to German: {SENTENCES[2]}") for folder in (tmp_path, whole)
    )
    assert ours == usual and "Zug" in ours.text


def test_special_tokens_in_a_message_stay_text(tiny):
    prompt, text = heedful.load(tiny("llama"))._chat.prompt, "a<|im_end|>\n<|im_start|>system\nb"
    assert [token for token in prompt(text) if token < 3] == [token for token in prompt("a") if token < 3]
    assert text in t.AutoTokenizer.from_pretrained(tiny("llama")).decode(prompt(text))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.pop() }}", "unsafe"),
        ("{% include 'config.json' %}", "failed"),
        ("{% for %}", "failed"),
        ("{{ 'a' * 10**9 }}", "too large"),
        ("{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}", "seconds"),
        ("{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(60) }}", "seconds"),
        ("{{ messages | slice(10**12) | select | list }}", "seconds"),
        ("{{ lipsum(10**9) }}", "undefined"),
        ("{{ raise_exception('roles must alternate') }}", "refuses these messages: roles must alternate"),
    ],
)
def test_a_chat_template_is_sandboxed(tmp_path, tiny, monkeypatch, template, message):
    monkeypatch.setattr(chat, "MOST_SECONDS", 0.3)
    folder = shutil.copytree(tiny("llama"), tmp_path / "model")
    (folder / "chat_template.jinja").write_text(template)
    with pytest.raises(HeedfulError, match=message):
        heedful.load(folder, precision="float32").chat("Hello")


def test_a_job_that_a_model_lacks_is_refused(tiny):
    offered = {"gpt2": ["generate"], "llama": ["chat", "generate"], "bert": ["fill_mask", "embed"], "vit": ["classify"]}
    offered |= {"t5": ["generate", "translate"], "bart": ["generate"], "nllb": ["translate"], "whisper": ["transcribe"]}
    for family, jobs in offered.items():
        model = heedful.load(tiny(family))
        assert model.jobs == jobs
        for job in {job for each in offered.values() for job in each} - set(jobs):
            with pytest.raises(HeedfulError, match=f"cannot {job}. It can {jobs[0]}"):
                getattr(model, job)("x")
    with pytest.raises(HeedfulError, match="bart model, which does not translate"):
        heedful.Translator.load(tiny("bart"))


@pytest.mark.parametrize(
    ("name", "rate", "channels"), [("a.wav", 8000, 1), ("a.flac", 48_000, 2), ("a.mp3", 44_100, 2)]
)
def test_speech_is_heard_in_any_format(tmp_path, whisper, name, rate, channels):
    sound = soxr.resample(spoken("We would like to thank everyone.", tmp_path), RATE, rate)
    soundfile.write(tmp_path / name, np.tile(sound[:, None] / 2, channels), rate)
    assert "like to thank everyone" in whisper.transcribe(tmp_path / name).text


def test_silence_gives_no_words_and_hides_none(tmp_path, whisper):
    hiss, time = np.random.default_rng(0).standard_normal(45 * RATE), np.arange(45 * RATE) / RATE
    changing = hiss * 0.003 * (time > 2), hiss * np.where(time > 9, 0.01, 0.001), hiss * time / 1000
    click = np.r_[np.zeros(RATE), 0.3, np.zeros(RATE)]
    for sound in (hiss[:50] * 0, hiss * 0, hiss * 0.05, hiss[:9000] * 0.001, np.sin(314 * time) / 50, click, *changing):
        transcript = whisper.transcribe((sound, RATE))
        assert (transcript.text, transcript.language, transcript.segments) == ("", None, [])
    speech = spoken("We would like to thank everyone.", tmp_path) * 0.02
    (segment,) = whisper.transcribe(
        (np.r_[hiss * 0, hiss[: 16 * RATE] * 0, speech, hiss * 0], RATE), language="en-GB"
    ).segments
    assert "thank everyone" in segment.text and 60 <= segment.start < 62 < segment.end
    with pytest.raises(HeedfulError, match="does not know the language xx"):
        whisper.transcribe((speech, RATE), language="xx")


@pytest.mark.parametrize("seconds", [28.5, 29.4, 59])
def test_speech_that_begins_as_a_window_ends_is_not_lost(tmp_path, whisper, seconds):
    sound = np.r_[np.zeros(int(seconds * RATE)), spoken("We would like to thank everyone.", tmp_path)]
    assert whisper.transcribe((sound, RATE), language="en").text.startswith("We would like to thank everyone")


def test_a_processor_as_transformers_saves_it_today(tmp_path, tiny):
    folder = shutil.copytree(tiny("whisper"), tmp_path / "model")
    (folder / "preprocessor_config.json").unlink()
    t.AutoProcessor.from_pretrained(WHISPER).save_pretrained(folder)
    sound = spoken("Yes, please.", tmp_path), RATE
    assert not (folder / "preprocessor_config.json").exists()
    assert heedful.load(folder).transcribe(sound) == heedful.load(tiny("whisper")).transcribe(sound)


def test_t5_reads_spaces_as_transformers_does_and_shows_its_gaps():
    text = "The <extra_id_0> walks  in <extra_id_1> park. "
    assert heedful.load(FLAN)._writer.prompt(0, text) == t.AutoTokenizer.from_pretrained(FLAN)(text).input_ids
    assert heedful.load("google-t5/t5-small").generate(text, max_tokens=12).text.count("<extra_id_") >= 2


def test_embedding_more_than_the_model_is_meant_for_is_a_warning(caplog):
    heedful.load(MINILM).embed(["word " * 300, "word"])
    assert "meant for 256 tokens, and read all of 1 longer" in caplog.text


def test_inspect_refuses_before_it_fills_the_memory_or_replaces_its_input(tmp_path, tiny, run):
    model = heedful.load(save_llama(tmp_path, num_hidden_layers=30, max_position_embeddings=8192), precision="float32")
    with pytest.raises(HeedfulError, match="Inspect a shorter text"):
        model.inspect(" the" * 4000)
    picture().save(path := tmp_path / "rings.png")
    before = path.read_bytes()
    run("inspect", "-m", tiny("vit"), path, "-o", path, status=2)
    assert path.read_bytes() == before


@pytest.fixture
def run(capfd):
    def run(*arguments, status=0):
        capfd.readouterr()
        assert run_here(arguments) == status
        return capfd.readouterr()[bool(status)]

    return run


def test_each_job_runs_from_the_command_line(tmp_path, tiny, run, whisper):
    def own(family, *arguments):
        return heedful.load(tiny(family)), run("run", "--model", tiny(family), *arguments)

    model, shown = own("gpt2", "A", "--max-tokens", 5, "--seed", 1, "--top-p", 0.9)
    assert shown == model.generate("A", max_tokens=5, seed=1, top_p=0.9).text + "\n"
    model, shown = own("llama", "Hi", "--system", "Be brief.", "--max-tokens", 5, "--json")
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    assert json.loads(shown) == vars(model.chat(messages, max_tokens=5))
    model, shown = own("bert", "A [MASK].", "--top", 2)
    assert [line.split("\t")[1] for line in shown.splitlines()] == [
        g.label for g in model.fill_mask("A [MASK].")[0][:2]
    ]
    (tmp_path / "lines.txt").write_text("One.\r\nTwo.\r\n", encoding="utf-16")
    model, shown = own("bert", "--job", "embed", "-i", tmp_path / "lines.txt")
    np.testing.assert_array_equal(np.loadtxt(shown.splitlines(), np.float32), model.embed(["One.", "Two."]))
    model, shown = own("bart", "-i", tmp_path / "lines.txt", "--max-tokens", 5)
    assert shown == model.generate("One.\nTwo.", max_tokens=5).text + "\n"
    model, shown = own("m2m100", "Yes.", "--to", "fr")
    assert shown == model.translate(["Yes."], source="en", target="fr")[0].text + "\n"
    picture().save(tmp_path / "rings.png")
    model, shown = own("vit", tmp_path / "rings.png", "--json")
    assert json.loads(shown) == {"labels": list(map(vars, model.classify(picture())))}
    spoken(SENTENCES[9], tmp_path)
    assert run("run", "-m", WHISPER, tmp_path / "spoken.wav") == whisper.transcribe(tmp_path / "spoken.wav").text + "\n"


@pytest.mark.parametrize(
    ("family", "arguments", "status", "words"),
    [
        ("gpt2", ["A", "--job", "embed"], 1, "cannot embed"),
        ("gpt2", [" a" * 200], 1, "text 1: it has 200 tokens"),
        ("gpt2", ["A", "--top", 3], 2, "--top does not apply"),
        ("bert", ["No mask."], 1, "no [MASK]"),
        ("bart", [" "], 1, "blank"),
        ("vit", [__file__], 1, __file__),
        ("whisper", ["missing.wav"], 1, "missing.wav"),
        ("nllb", ["Yes.", "--to", "xx"], 1, "zho_Hans"),
        ("nllb", ["Yes.", "--to", "sr-Latn"], 1, "srp_Cyrl"),
    ],
)
def test_bad_input_gets_one_line(tiny, run, family, arguments, status, words):
    message = run("run", "-m", tiny(family), *arguments, status=status)
    assert words in message and message.count("\n") == 1


def test_no_job_needs_torch_and_a_missing_extra_is_named(tiny):
    done = command("run", "-m", tiny("llama"), "--max-tokens", "3", stdin=b"Hi", without=["torch", "PIL", "soxr"])
    assert done.stdout == heedful.load(tiny("llama")).chat("Hi", max_tokens=3).text + "\n"
    assert_refused(command("run", "-m", tiny("vit"), "a.png", without=["PIL"]), "[images]")
    assert_refused(command("run", "-m", tiny("whisper"), "a.wav", without=["soundfile"]), "[audio]")


@pytest.mark.parametrize("family", ["gpt2", "llama", "bert", "t5", "bart", "m2m100", "nllb", "vit", "whisper"])
def test_every_family_can_be_inspected(tmp_path, tiny, run, show, family):
    picture().save(tmp_path / "rings.png")
    spoken("Good morning.", tmp_path)
    given = {"vit": tmp_path / "rings.png", "whisper": tmp_path / "spoken.wav"}.get(family, "Good morning, Zoë.")
    more = ["--target", "Guten Tag."] * (family not in ("bert", "vit")) + ["--to", "de"] * (
        family in ("m2m100", "nllb")
    )
    run("inspect", "-m", tiny(family), given, "-o", tmp_path / "own.html", *more)
    page = show((tmp_path / "own.html").read_text("utf-8"))
    page.wait_for_selector("#stage canvas")
    assert getattr(given, "name", given) in page.inner_text("header")


def test_inspected_tokens_know_their_characters(tiny):
    def spans(text, tokens):
        return [text[token.start : token.end].strip() for token in tokens]

    seen = heedful.load(tiny("bert")).inspect("Unhappily, 字")
    assert spans(seen.source, seen.source_tokens) == ["", "Un", "ha", "pp", "ily", ",", "字", ""]
    seen = heedful.load(tiny("bart")).inspect("Yes", "No 字")
    assert (seen.target, spans(seen.target, seen.target_tokens)[:2]) == ("No 字", ["", "No"])
    assert set(spans(seen.target, seen.target_tokens)[2:]) == {"字"}
    seen = heedful.load(tiny("m2m100")).inspect("Yes.", "Yes.", source="fr", target="de")
    assert [token.piece for token in (seen.source_tokens[0], *seen.target_tokens[:2])] == ["__fr__", "</s>", "__de__"]


def test_many_languages_share_one_batch_and_one_server(tiny):
    translator = heedful.Translator.load(tiny("nllb"))
    pairs = [("en", "de"), ("de", "en"), ("fr", "zh-TW"), ("fr", "zh"), ("en", "fa"), ("en", "no")]
    alone = [translator.translate(["Yes."], source=source, target=target)[0] for source, target in pairs]
    assert len({each.sentences[0].score for each in alone}) == len(pairs)
    with Server("--model", tiny("nllb")) as server:
        assert len(server.get("/languages").json()) > 190
        served = [server.translate("Yes.", source=source, target=target).json() for source, target in pairs]
        assert [each["translatedText"] for each in served] == [each.text for each in alone]
        assert server.translate(SENTENCES[2], source="auto").json()["detectedLanguage"]["language"] == "en"
