"""Near matches steer the model: the kernel against NumPy, and real translations by their relations."""

import json

import numpy as np
import pytest
from helpers import backend_for, ints, random_weights, tiny_spec
from in_process import REVERSER, letter_lines, run_translate
from serving import Server

from heedful import HeedfulError, Translator
from heedful.decoding import batch
from heedful.decoding.protocol import NO_PARENT, Want
from heedful.engine._kernels import Steering, directions
from heedful.text.bitext import Unit
from heedful.translation.memory import states
from heedful.translation.memory.memory import Memory
from heedful.translation.memory.steering import PULL

ENTRIES = [
    ("Remove the selected layer", "Exclui a lâmina marcada"),
    ("Duplicate the selected layer", "Duplica a lâmina marcada"),
    ("Hide the selected path", "Esconde o traçado marcado"),
    ("The layer %s is locked", "A lâmina %s está trancada"),
]
TEXTS = ["Hide the selected layer", "The layer {name} is empty", "Nobody came to my party.", "Remove the selected path"]


@pytest.fixture
def translator(portuguese):
    return Translator.load(source="en", target="pt", threads=1)


@pytest.fixture
def memory_file(tmp_path):
    (tmp_path / "m.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in ENTRIES), "utf-8")
    return tmp_path / "m.tsv"


@pytest.mark.parametrize("noise", [0.3, 1.5, 100])
def test_the_kernel_mixes_as_the_formula_says(noise):
    rng = np.random.default_rng(0)
    centre, examples = rng.normal(size=256).astype("f4"), rng.normal(size=(4, 256)).repeat(5, 0)
    examples = (examples + 0.4 * rng.normal(size=examples.shape) + centre).astype("f4")
    tokens, handicaps, kept = (
        ints(rng.integers(0, 6, 20)),
        rng.uniform(0, 0.1, 20).astype("f4"),
        np.empty((20, 256), "i1"),
    )
    state = (examples[:1] + noise * rng.normal(size=(1, 256))).astype("f4")
    directions(examples, centre, kept)
    ids, best = ints([[7, 1, 8]]), np.log(np.array([[0.6, 0.3, 0.05]], "f4"))
    expected = np.bincount(ids[0], np.exp(best[0]))
    Steering(centre, kept, tokens, handicaps, **PULL).mix(state, ids, best)

    unit = lambda x: (x - centre) / np.linalg.norm(x - centre, axis=-1, keepdims=True)  # noqa: E731
    distances = 1 - unit(examples) @ unit(state)[0] + handicaps
    near = distances.argsort()[: PULL["neighbours"]]
    share = PULL["share"] * np.clip((PULL["reach"] - distances.min()) / (PULL["reach"] - PULL["close"]), 0, 1)
    weights = np.exp(-distances[near] / PULL["temperature"])
    expected = (1 - share) * expected + share * np.bincount(tokens[near], weights / weights.sum(), 9)
    assert ids[0].tolist() == (-expected).argsort()[:3].tolist()
    assert np.exp(best[0]) == pytest.approx(expected[ids[0]], abs=0.01)


@pytest.mark.parametrize("kind", ["float32", "torch"])
def test_one_pass_gives_the_states_that_steps_give(kind):
    backend = backend_for(kind, spec := tiny_spec(), random_weights(spec), threads=1)
    sources, targets = [[3, 4, 5, 1], [6, 1]], [[0, 7], [0, 8, 9, 3]]
    whole, decoder = backend.read(sources, targets)[1], backend.decoder()
    handles = ints(decoder.admit(sources[1:]))
    for n, token in enumerate(targets[1]):
        step = decoder.step(handles, ints([0 if n else NO_PARENT]), ints([token]), Want(states=True))
        assert step.states[0] == pytest.approx(whole[n], abs=1e-4)


def test_near_matches_lend_their_words_and_far_ones_change_nothing(translator):
    alone, helped = translator.translate(TEXTS), translator.translate(TEXTS, memory=ENTRIES)
    assert [each.sentences[0].origin for each in helped] == ["steered", "steered", "model", "steered"]
    assert helped[0].text.startswith("Esconde") and helped[3].text.startswith("Exclui")
    assert helped[1].text.startswith("A lâmina {name} está")
    assert helped[2] == alone[2] and not any("lâmina" in each.text for each in alone)


@pytest.mark.parametrize("beam", [1, 3])
def test_a_sentence_is_steered_alike_in_any_batch_and_by_any_path(translator, memory_file, beam, monkeypatch):
    together = translator.translate(TEXTS, memory=ENTRIES, beam=beam)
    assert [translator.translate([text], memory=ENTRIES, beam=beam)[0] for text in TEXTS] == together
    assert translator.translate(TEXTS, memory=memory_file, beam=beam) == together
    monkeypatch.setattr(batch, "is_plain_greedy", lambda search: False)
    monkeypatch.setattr(states, "read", None)  # they are on disk by now
    again = Translator.load(source="en", target="pt", threads=2, memory=memory_file)
    assert again.translate(TEXTS, beam=beam) == together


def test_the_last_of_two_models_is_steered(portuguese, firefox_files):
    from heedful.decoding.runner import run
    from heedful.translation.pipeline.documents import translate_text
    from heedful.translation.routing import Route

    legs = [Translator.load(source=a, target=b).guide({}).given().legs[0] for a, b in [("pt", "en"), ("en", "pt")]]
    entries = [Unit("Remova a camada selecionada", "Exclui a lâmina marcada")]
    route = Route(legs, "pt", "pt", memory=Memory.empty("pt", "pt").with_entries(entries, ""))
    assert "lâmina" in run(translate_text(route, "Esconda a camada selecionada")).text


def test_an_entry_with_the_segments_key_is_among_its_examples():
    crowd = [Unit(f"Save all files in folder w{n}", "x") for n in range(100)]
    memory = Memory.empty("en", "pt").with_entries([Unit("Save your files here", "y", "menu.save"), *crowd], "")
    assert 0 not in [example.entry for example in memory.near("Save all files in folder")]
    keyed = Memory(memory.indexes, memory.languages, "menu.save")
    assert keyed.near("Save all files in folder")[0].entry == 0


def test_the_command_line_takes_memories_and_never_writes_over_one(portuguese, memory_file, tmp_path):
    (tmp_path / "more.csv").write_text("en,pt\nYes,Pois é\n", "utf-8")
    arguments = ["--from", "en", "--to", "pt", "--memory", memory_file, "--memory", tmp_path / "more.csv"]
    run_translate(*arguments, "--json", "-o", tmp_path / "out.jsonl", "Yes", TEXTS[0])
    results = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert [each["sentences"][0]["origin"] for each in results] == ["memory", "steered"]
    for memory in (memory_file, tmp_path):
        with pytest.raises(HeedfulError, match="both the memory and the output"):
            run_translate("--to", "pt", "--memory", memory, "--format", "lines", "-o", memory_file, "Yes")


def test_workers_give_a_catalogue_the_same_bytes(tmp_path):
    lines = list(dict.fromkeys(letter_lines(120)))
    done = [f'msgid "{line}"\nmsgstr "{line[::-1] if n % 3 == 0 else ""}"\n' for n, line in enumerate(lines)]
    (tmp_path / "in.po").write_text("\n".join(done))
    for workers in (1, 2):
        run_translate(
            "-m", REVERSER, "-i", tmp_path / "in.po", "--json", "--workers", workers, "-o", tmp_path / f"{workers}.json"
        )
    assert (tmp_path / "1.json").read_text() == (tmp_path / "2.json").read_text()
    assert '"steered"' in (tmp_path / "1.json").read_text()


def test_the_server_uses_a_memory_for_its_own_pair_only(portuguese, tmp_path):
    (path := tmp_path / "m.jsonl").write_text('{"en": "Yes", "de": "Ja"}\n')
    (own := tmp_path / "m.csv").write_text("en,pt\nYes,Pois é\n", "utf-8")
    with Server("--languages", "pt", "--memory", path, "--memory", own, "--threads", 1) as server:
        assert server.translate("Yes", target="pt").json()["translatedText"] == "Pois é"
        own.write_text("en,pt\nYes,Isso mesmo\n", "utf-8")
        assert server.translate("Yes", target="pt").json()["translatedText"] == "Isso mesmo"
        assert server.translate("Isso mesmo!", source="pt", target="en").json()["translatedText"] == "Yes!"
        own.unlink()
        refused = server.translate("Yes", target="pt")
        assert refused.status_code == 503 and own.name not in refused.text


def test_an_untranslated_entry_does_not_teach_copying(translator):
    undone = "The number of steps the plotter moves when it moves by 1 inch on the Y axis"
    [result] = translator.translate([undone.replace("Y", "X")], memory=[(undone, undone)])
    assert result.text.startswith("O número de passos") and result.sentences[0].origin == "model"


def test_a_label_steers_its_words_inside_a_sentence(translator):
    [result] = translator.translate(["Remove the old layer"], memory=[("Old Layer", "Lâmina Velha")])
    assert result.text.endswith(" a lâmina velha")


@pytest.mark.parametrize(
    ("entry", "expected"), [("Entrada Direta", "Entrada Manual"), ("Entrada direta", "Entrada manual")]
)
def test_a_title_follows_the_memorys_capitals(translator, entry, expected):
    assert translator.translate(["Manual Input"], memory=[("Direct Input", entry)])[0].text == expected


@pytest.mark.parametrize(
    ("text", "entry", "wanted"),
    [
        ("The password was deleted.", ("The file was deleted.", "O arquivo foi excluído."), "A senha foi excluída."),
        ("Create a new report", ("Create a new folder", "Criar uma nova pasta"), "Criar um novo relatório"),
        (
            "Remove the selected contract",
            ("Remove the selected layer", "Excluir a camada selecionada"),
            " o contrato selecionado",
        ),
    ],
)
def test_an_entry_lends_neither_its_noun_nor_its_gender(translator, text, entry, wanted):
    assert translator.translate([text], memory=[entry])[0].text.endswith(wanted)


def test_nor_does_it_where_the_noun_has_an_entry_of_its_own(translator):
    memory = [("The file was deleted.", "O arquivo foi excluído."), ("Wrong password", "Senha errada")]
    assert translator.translate(["The password was deleted."], memory=memory)[0].text == "A senha foi excluída."


def test_a_changed_word_that_the_model_is_unsure_of_is_a_warning(translator):
    memory = [("Remove the selected layer", "Excluir a camada selecionada")]
    [result] = translator.translate(["Remove the selected key"], memory=memory)
    assert "chave" in result.text or "“key”" in result.warnings[0].message
