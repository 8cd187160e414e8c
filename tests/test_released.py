"""What commit 76caa10 released. More may be added to the product, but nothing listed here may go or change.

The lists hold what the manual named, so they only ever grow.
"""

import inspect
import re
from functools import reduce
from inspect import Parameter

import click
import numpy as np
import pytest
from helpers import assert_refused
from helpers import heedful as run_command

import heedful
import heedful.nn
from heedful.cli import heedful as commands

RUNTIME = "threads=None, precision=None, backend=None, device=None"
ATTEND = "x, memory=None, mask=None, *, bias=None"
# `translator`, `model` and `attention` are what Translator.load, load and inspect give.
SIGNATURES = {
    "heedful.Translator.load": f"model=None, *, {RUNTIME}, **options",
    "translator.translate": "texts, **options",
    "translator.stream": "texts, **options",
    "translator.translate_file": "path, output, **options",
    "translator.score": "texts, translations, **options",
    "translator.align": "pairs, **options",
    "translator.inspect": "text, translation=None, **options",
    "attention.figure": "kind=None, layer=None, head=None",
    "attention.save": "path",
    "attention._repr_html_": "",
    "heedful.load": f"model, *, {RUNTIME}",
    "model.generate": "prompts, **options",
    "model.chat": "messages, **options",
    "model.stream": "prompt, **options",
    "model.fill_mask": "text, *, top=5",
    "model.embed": "texts",
    "model.classify": "image, *, top=5",
    "model.transcribe": "sound, *, language=None",
    "model.stream_transcript": "sound, *, language=None",
    "model.translate": "texts, **options",
    "model.inspect": "read, output=None, /, *, source=None, target=None",
    "nn.Spec": """*, vocab_size=37000, encoder_layers=6, decoder_layers=6, d_model=512, d_ff=2048, heads=8, d_k=64,
        d_v=64, dropout=0.1, max_length=512, norm='layer', norm_first=False, norm_epsilon=1e-5, activation='relu',
        gated=False, positions='sinusoidal', relative_buckets=32, relative_reach=128, rotary_base=10000,
        attention='full', window=128, kv_heads=None, attention_bias=False, feed_forward_bias=True, output_bias=False,
        scale_attention=True, scale_embeddings=True, scale_output=False, target_vocab_size=None, tie_output=True,
        embedding_norm=False, output_transform=False, front='tokens', features=None, max_source_length=None""",
    "nn.Transformer": "spec",
    "nn.Transformer.preset": "name",
    "nn.Transformer.forward": "self, source, target=None, source_lengths=None",
    "nn.EncoderLayer": "spec",
    "nn.EncoderLayer.forward": "self, x, mask=None, *, bias=None",
    "nn.DecoderLayer": "spec",
    "nn.DecoderLayer.forward": "self, x, memory, mask=None, memory_mask=None, *, bias=None",
    "nn.MultiHeadAttention": "d_model, heads, d_k=None, d_v=None, *, bias=False, scaled=True, kv_heads=None",
    "nn.MultiHeadAttention.forward": f"self, {ATTEND}",
    "nn.WindowAttention.forward": f"self, {ATTEND}",
    "nn.LinearAttention.forward": f"self, {ATTEND}",
    "nn.GatedAttention": "d_model, heads, d_head=None",
    "nn.GatedAttention.forward": "self, x, mask=None, *, bias=None",
    "nn.RowAttention": "d_msa, d_pair, heads=8, d_head=32",
    "nn.RowAttention.forward": "self, msa, pair, mask=None",
    "nn.ColumnAttention": "d_msa, heads=8, d_head=32",
    "nn.ColumnAttention.forward": "self, msa, mask=None",
    "nn.TriangleAttention": "d_pair, heads=4, d_head=32, *, starting=True",
    "nn.TriangleAttention.forward": "self, pair, mask=None",
    "nn.scaled_dot_product_attention": "query, key, value, mask=None, *, bias=None, scale=None",
    "nn.sinusoids": "positions, d_model, base=10000",
}
SPEC_CHOICES = {
    "norm": "layer rms",
    "activation": "relu gelu gelu_tanh swish",
    "positions": "sinusoidal learned relative rotary none",
    "attention": "full window linear",
}

# What a signature hides behind ** is tried in a call.
TRANSLATING = {"source": "en", "target": "de", "beam": 2, "n_best": 2, "length_penalty": 1.0, "max_length": 4}
TRANSLATING |= {"format": "lines", "glossary": {}, "links": True, "exact": True, "raw": False}
WRITING = {"max_tokens": 2, "temperature": 0.8, "top_k": 3, "top_p": 0.9, "seed": 1}
DRAWING = {"kind": "cross", "layer": 0, "head": 0, "view": "lines", "pieces": True}

FIELDS = {
    "translator": "pairs",
    "translation": "text warnings sentences",
    "warning": "kind message line",
    "sentence": "source text score tokens n_best links",
    "alternative": "text score",
    "attention": "source target source_tokens target_tokens encoder decoder cross",
    "token": "piece start end",
    "model": "jobs",
    "generated": "text tokens cut",
    "mask": "label probability index",
    "label": "label probability index",
    "transcript": "text language segments",
    "segment": "text start end",
}

# Each flag's names, then = for each value that it takes, any choices, ... if it repeats, and ! if it is required.
FILES = "-i/--input= -o/--output="
MODEL = "--from= --to= -m/--model="
SEARCH = "--beam= --length-penalty= --max-length= --exact --raw"
BACK_END = "--threads= --precision=int8,float32 --backend=native,torch --device="
COMMANDS = {
    "translate": f"""INPUT... {FILES} {MODEL} {SEARCH} {BACK_END} --glossary= --n-best= --json --strict
        --format=lines,text,html,markdown,po,json,xliff,srt,vtt""",
    "evaluate": f"--source=! --reference=! --against= {MODEL} {SEARCH} {BACK_END} --json",
    "train": """--train=... --train-pair==... --valid= --valid-pair== --from=! --to=! --out=! --recipe= --init=
        --minutes= --steps= --seed= --set=... --device= --threads=""",
    "export": "-m/--model=! --out=!",
    "align": f"{FILES} {MODEL} {BACK_END}",
    "inspect": f"""INPUT! -o/--output=! --target= {MODEL} {BACK_END} --kind=encoder,decoder,cross --layer= --head=
        --view=lines,heatmap,overview --pieces""",
    "serve": f"""-m/--model=... --from= --to= --host= --port= --api-key-file= --allow-origin=... --max-body=
        --max-characters= --max-texts= --max-queue= --keep-files= {BACK_END}""",
    "run": f"""INPUT... -m/--model=! {FILES} --job=generate,chat,fill_mask,embed,classify,transcribe,translate
        --max-tokens= --temperature= --top-k= --top-p= --seed= --system= --top= --from= --to= {BACK_END} --json""",
}

# A variable, a value that is refused, the command that reads it, and a word of the refusal.
VARIABLES = [
    ("HEEDFUL_KERNELS", "z80", ["translate", "--to", "de", "Hello"], "z80"),
    ("HEEDFUL_API_KEYS", "", ["serve", "--port", "0"], "empty"),
]

# The parameters of each route; ! if it is required.
EXTRAS = "glossary links"
ROUTES = {
    "POST /translate": f"q! source target! format alternatives api_key {EXTRAS}",
    "POST /translate_file": f"file! source target! format api_key {EXTRAS}",
    "POST /detect": "q! api_key",
    "GET /download_file/{name}": "name!",
    "GET /languages": "",
    "GET /frontend/settings": "",
    "GET /health": "",
    "POST /v2/translate": f"""text! target_lang! source_lang split_sentences tag_handling ignore_tags splitting_tags
        non_splitting_tags outline_detection formality glossary_id {EXTRAS}""",
    "GET /v2/languages": "type",
    "GET /v3/languages": "resource",
    "GET /v2/usage": "",
    "GET /v3/glossaries": "",
    "POST /inspect": "q! source target! translation api_key",
    "GET /metrics": "",
}
UNDESCRIBED_ROUTES = ["GET /", "HEAD /", "GET /docs", "HEAD /health", "POST /languages", "GET /inspect"]
UNDESCRIBED_ROUTES += ["GET /v2/translate", "POST /v2/languages", "POST /v2/usage", "GET /v2/glossaries"]
METRICS = "requests_total request_seconds queue_requests batch_sentences tokens_total"


def signature(arguments):
    return inspect.signature(eval(f"lambda {arguments}: None".replace("\n", " ")))


def broken_arguments(released, today):
    """The names of the arguments because of which a call that worked would now fail, or mean something else."""
    present, broken = list(today.parameters.values()), []
    takes_options = any(each.kind == Parameter.VAR_KEYWORD for each in present)
    for place, old in enumerate(released.parameters.values()):
        if old.kind == Parameter.VAR_KEYWORD:
            if not takes_options:
                broken.append(old.name)
            continue
        if old.kind == Parameter.KEYWORD_ONLY:
            new = today.parameters.get(old.name)
        else:
            new = present[place] if place < len(present) else None
        if new is None or not keeps(old, new):
            broken.append(old.name)
        else:
            present[present.index(new)] = new.replace(default=None)
    starred = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
    required = [each.name for each in present if each.default is Parameter.empty and each.kind not in starred]
    return sorted({*broken, *required})


def keeps(old, new):
    return (
        new.kind in (old.kind, Parameter.POSITIONAL_OR_KEYWORD)
        and (old.kind == Parameter.POSITIONAL_ONLY or new.name == old.name)
        and old.default in (Parameter.empty, new.default)
    )


def broken_flags(released, command):
    present = {name: each for each in command.params if isinstance(each, click.Option) for name in each.opts}
    present["INPUT"] = next((each for each in command.params if isinstance(each, click.Argument)), None)
    broken, may_be_required = [], []
    for flag in released.split():
        names, values, choices, repeats, required = re.fullmatch(r"([\w/-]+)(=*)([\w,]*)(\.\.\.)?(!?)", flag).groups()
        for name in names.split("/"):
            new = present.get(name)
            if new is None or not keeps_flag(new, len(values), choices, repeats):
                broken.append(name)
            if required:
                may_be_required.append(new)
    return broken + [each.opts[0] for each in command.params if each.required and each not in may_be_required]


def keeps_flag(new, values, choices, repeats):
    if isinstance(new, click.Argument):
        return new.nargs == -1 or not repeats
    offered = getattr(new.type, "choices", None)
    return (
        values == (0 if new.is_flag else new.nargs)
        and (new.multiple or not repeats)
        and (offered is None or set(choices.split(",")) <= set(offered))
    )


@pytest.fixture(scope="module")
def public(t5, tiny):
    """One of each public thing, reached as a user reaches it."""
    (translation,) = t5.translate(["The door of the house is open."], max_length=2)
    attention, model = t5.inspect("Hello"), heedful.load(tiny("gpt2"))
    seconds = np.arange(16_000) / 16_000
    syllables = (np.sin(2000 * seconds) * np.sin(12 * seconds) ** 4).astype(np.float32)
    transcript = heedful.load(tiny("whisper")).transcribe((syllables, 16_000))
    return {
        "heedful": heedful,
        "nn": heedful.nn,
        "translator": t5,
        "translation": translation,
        "warning": translation.warnings[0],
        "sentence": translation.sentences[0],
        "alternative": translation.sentences[0].n_best[0],
        "attention": attention,
        "token": attention.source_tokens[0],
        "model": model,
        "generated": model.generate("Hello", max_tokens=1),
        "mask": heedful.load(tiny("bert")).fill_mask("It is [MASK].", top=1)[0][0],
        "label": heedful.load(tiny("vit")).classify(np.zeros((8, 8, 3), np.uint8), top=1)[0],
        "transcript": transcript,
        "segment": transcript.segments[0],
    }


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments(public, name):
    root, *path = name.split(".")
    today = inspect.signature(reduce(getattr, path, public[root]))
    assert broken_arguments(signature(SIGNATURES[name]), today) == []


@pytest.mark.parametrize("name", FIELDS)
def test_fields(public, name):
    assert [field for field in FIELDS[name].split() if not hasattr(public[name], field)] == []


def test_options_of_translating(t5):
    (result,) = t5.translate(["Hello"], **TRANSLATING)
    assert len(result.sentences[0].n_best) == TRANSLATING["n_best"]
    assert heedful.Translator.load(**TRANSLATING).translate(["Hello"]) == [result]


def test_options_of_writing(public):
    model = public["model"]
    assert "".join(model.stream("Hello", **WRITING)) == model.generate("Hello", **WRITING).text


def test_options_of_drawing(public, tmp_path):
    attention = public["attention"]
    assert attention.figure(**DRAWING).axes
    attention.save(tmp_path / "by_name.html", **DRAWING)
    attention.save(tmp_path / "by_place.html", "cross", 0, 0, view="lines", pieces=True)
    assert (tmp_path / "by_name.html").read_bytes() == (tmp_path / "by_place.html").read_bytes()


def test_options_of_the_blocks():
    nn = heedful.nn
    assert nn.WindowAttention(8, 2, window=4, causal=True).window == 4
    assert nn.WindowAttention(d_model=8, heads=2, window=4).causal is False
    assert nn.LinearAttention(8, 2, causal=True).causal is True
    assert nn.LinearAttention(d_model=8, heads=2).causal is False
    for field, choices in SPEC_CHOICES.items():
        for choice in choices.split():
            assert getattr(nn.Spec(**{field: choice}), field) == choice


def test_the_error_that_a_user_can_cure(t5):
    with pytest.raises(heedful.HeedfulError):
        t5.translate(["Hello"], beam=0)


@pytest.mark.parametrize("name", COMMANDS)
def test_flags(name):
    assert broken_flags(COMMANDS[name], commands.get_command(None, name)) == []


@pytest.mark.parametrize(("name", "value", "command", "word"), VARIABLES, ids=[row[0] for row in VARIABLES])
def test_variables(name, value, command, word):
    assert_refused(run_command(*command, env={name: value}), name, word)


def test_the_variable_of_the_extras():
    done = run_command("serve", "--port", "0", env={"HEEDFUL_EXTRAS": ""}, without=["fastapi"])
    assert_refused(done, "HEEDFUL_EXTRAS=serve")


def test_the_variable_of_the_cache(marian, tmp_path, monkeypatch):
    monkeypatch.setenv("HEEDFUL_CACHE", str(tmp_path))
    heedful.Translator.load(marian)
    assert any(path.is_file() for path in tmp_path.rglob("*"))


@pytest.mark.parametrize("route", ROUTES)
def test_routes(server, route):
    method, path = route.split()
    operation = server.get("/openapi.json").json()["paths"][path][method.lower()]
    is_required = {each["name"]: each["required"] for each in operation.get("parameters", [])}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        schema = body["schema"]
        is_required |= {name: name in schema.get("required", []) for name in schema["properties"]}
    released = ROUTES[route].split()
    assert {name.rstrip("!") for name in released} <= set(is_required)
    assert {f"{name}!" for name in is_required if is_required[name]} <= set(released)


@pytest.mark.parametrize("route", UNDESCRIBED_ROUTES)
def test_routes_that_the_description_leaves_out(server, route):
    query = {"q": "Hello", "source": "en", "target": "de", "text": "Hello", "source_lang": "EN", "target_lang": "DE"}
    assert server.client.request(*route.split(), params=query).status_code == 200


def test_metrics(server):
    server.translate("Hello")
    reported = re.findall(r"^# TYPE heedful_(\w+)", server.get("/metrics").text, re.MULTILINE)
    assert set(METRICS.split()) <= set(reported)


@pytest.mark.parametrize(
    ("today", "broken"),
    [
        ("a, b=1, *, c=2, **more", ""),
        ("a=0, b=1, new=0, c=2, *, newer=0, **options", ""),
        ("a, b=1, **more", "c"),
        ("a, b=1, *, c=2", "more"),
        ("a, b=3, *, c=2, **more", "b"),
        ("a, b, *, c=2, **more", "b"),
        ("a, *, b=1, c=2, **more", "b"),
        ("a, /, b=1, *, c=2, **more", "a"),
        ("x, b=1, *, c=2, **more", "a x"),
        ("a, new=1, b=1, *, c=2, **more", "b"),
        ("a, b=1, *, c=2, new, **more", "new"),
    ],
)
def test_a_change_of_arguments_is_noticed_and_an_addition_is_not(today, broken):
    assert broken_arguments(signature("a, b=1, *, c=2, **more"), signature(today)) == broken.split()


@pytest.mark.parametrize(
    ("names", "changes", "broken"),
    [
        ("-k --kind", {}, ""),
        ("-k --kind --sort", {"type": click.Choice("abc")}, ""),
        ("--kind", {}, "-k"),
        ("-k --kind", {"type": click.Choice("a")}, "-k --kind"),
        ("-k --kind", {"multiple": False}, "-k --kind"),
        ("-k --kind", {"nargs": 2}, "-k --kind"),
        ("-k --kind", {"required": True}, "-k"),
    ],
)
def test_a_change_of_flags_is_noticed_and_an_addition_is_not(names, changes, broken):
    option = click.Option(names.split(), **{"type": click.Choice("ab"), "multiple": True} | changes)
    command = click.Command("command", params=[option, click.Option(["--new"])])
    assert broken_flags("-k/--kind=a,b...", command) == broken.split()
