import random
import re
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from descendants import save_llama
from downloads import GPT2
from helpers import finish
from nltk import Tree
from PIL import Image
from toy import reversals, run_here

import heedful
from experiments import ablations, distance, exhibits, layers, middle, recurrence, report, rivals, trees, wmt14
from experiments.__main__ import experiments
from experiments.ledger import RESULTS, Ledger, read_runs
from experiments.training import Float32Loop, recipe_of
from heedful.checkpoints import open_model
from heedful.core.spec import Spec
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.search import BeamSearch, Rules
from heedful.tasks.reading import Reader
from heedful.training.hardware import Hardware
from heedful.translation.backends import Runtime

pytestmark = pytest.mark.usefixtures("blank_curves")

ROOT = Path(__file__).parents[1]
ONE_CORE = Hardware(torch.device("cpu"), 1)
MICE = "( (S (NP-SBJ-1 (DT The) (NNS mice)) (VP (VBD gave) (PRT (RP up)) (NP (-NONE- *))) (. .)) )"


def random_tree(choose, depth=0):
    if depth and choose.random() < 0.2 * depth:
        return Tree(choose.choice(["NN", "-LRB-", "PRP$", ",", "``"]), [choose.choice(["a", "cell", "7", "%"])])
    return Tree(choose.choice(["S", "NP", "VP"]), [random_tree(choose, depth + 1) for _ in range(choose.randint(1, 2))])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Toy text under the public data's names."""
    folder = tmp_path_factory.mktemp("data")
    counts = {"train": 60, "val": 2, "test_2016_flickr": 2, wmt14.VALID: 60, wmt14.TEST: 2}
    for seed, (stem, count) in enumerate(counts.items()):
        for language, lines in zip(("en", "de"), zip(*reversals(count, seed), strict=True), strict=True):
            (folder / f"{stem}.{language}").write_text("\n".join(lines))
    choose = random.Random(0)
    for part, count in {"train": 60, "dev": 2, "test": 2}.items():
        (folder / f"{part}.mrg").write_text("\n".join(random_tree(choose).pformat(10**6) for _ in range(count)))
    return folder


def called(name, data):
    return [name] if name in ("layers", "distance", "middle") else [name, data]


def run(*arguments):
    return run_here(arguments, experiments)


@pytest.mark.parametrize("name", exhibits.EXHIBITS)
def test_an_experiment_runs_is_drawn_and_is_not_repeated(name, data, tmp_path, capfd):
    command, out = [*called(name, data), "--smoke", "--threads", 1, "--out", tmp_path], tmp_path / "work/smoke"
    if name == "middle":
        (tmp_path / "model").mkdir()
        command += ["--model", save_llama(tmp_path / "model", max_position_embeddings=2048)]
    if name == "wmt14":
        command += ["--processes", 1]  # the tests of training have two
    assert run(*command) == 0
    runs = read_runs(out / f"{name}.json")
    assert runs and all(list(each) == ["settings", "commit", "hardware", "result"] for each in runs.values())
    assert run("report", "--out", out) == 0
    assert re.search(r"\|---|\.png", (out / "report.md").read_text())
    assert run(*command) == 0
    assert "Every run is already" in capfd.readouterr().err


def test_missing_or_uneven_data_is_named_before_any_training(data, tmp_path, capfd):
    assert run("parsing", tmp_path, "--out", tmp_path / "out") == 1
    assert "has no train.mrg" in capfd.readouterr().err
    uneven = shutil.copytree(data, tmp_path / "uneven")
    (uneven / "test_2016_flickr.de").write_text("a")
    assert run("ablations", uneven, "--out", tmp_path / "out") == 1
    assert "test_2016_flickr.de has 1." in capfd.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("moment", ["rate_at", "backend"])  # during a step, and during the last validation
def test_a_signal_stops_all_the_runs_and_they_go_on_later(data, tmp_path, monkeypatch, moment):
    command, original = ["ablations", data, "--smoke", "--threads", 1, "--out", tmp_path], getattr(Float32Loop, moment)
    with monkeypatch.context() as patch:
        patch.setattr(Float32Loop, moment, lambda *each: signal.raise_signal(signal.SIGTERM) or original(*each))
        assert run(*command) == 128 + signal.SIGTERM
    assert not read_runs(tmp_path / "work/smoke/ablations.json")
    assert run(*command) == 0
    assert len(read_runs(tmp_path / "work/smoke/ablations.json")) == 2


@pytest.mark.parametrize("best", [0.25, 1, 8])
def test_the_search_for_a_rate_ends_between_two_worse_ones(data, tmp_path, best):
    race = recurrence.Race(Ledger(tmp_path / "x.json", tmp_path, ONE_CORE, False), data)
    race.trained = lambda settings, _: {"valid_perplexity": abs(np.log(settings["training"]["rate"] / best))}
    assert race.best_rate("LSTM") == best
    assert {f"LSTM, rate {best * factor:g}" for factor in (0.5, 2)} < set(read_runs(tmp_path / "x.json"))


def test_the_lstm_was_the_transformers_size():
    result = read_runs(RESULTS / "recurrence.json")["test2016"]["result"]
    assert result["LSTM"]["parameters"] == pytest.approx(result["Transformer"]["parameters"], rel=0.02)


def test_two_ledgers_share_the_runs_and_other_settings_run_again(tmp_path):
    performed, both_at_work = [], threading.Barrier(2, timeout=60)

    def perform(settings, _):
        performed.append(settings["n"])
        if settings["n"] < 2:
            both_at_work.wait()
        return {"square": settings["n"] ** 2}

    def results(runs):
        return Ledger(tmp_path / "x.json", tmp_path, ONE_CORE, False).results(runs, perform)

    runs = {f"run {n}": {"n": n} for n in range(4)}
    other = threading.Thread(target=results, args=[runs])
    other.start()
    assert results(runs) == {f"run {n}": {"square": n * n} for n in range(4)}
    other.join()
    assert results({"run 2": {"n": 2}, "run 3": {"n": 5}})["run 3"] == {"square": 25}
    assert sorted(performed) == [0, 1, 2, 3, 5]


def test_the_manuals_tables_and_plots_are_those_of_the_results():
    page, drawn = report.MANUAL.read_text("utf-8"), report.exhibits_of(RESULTS)
    assert set(re.findall(r"<!-- ([\w-]+) -->", page)) == {*drawn.tables, "end"}
    assert report.with_tables(page, drawn.tables) == page
    assert set(re.findall(r"pictures/(\w+)\.png", page)) == set(drawn.plots)
    for name, figure in drawn.plots.items():
        with Image.open(ROOT / f"docs/pictures/{name}.png") as picture:
            assert picture.info["Source"] == figure.get_label()


@pytest.mark.parametrize("name", exhibits.EXHIBITS)
def test_the_results_are_of_todays_settings(name, data, tmp_path, monkeypatch):
    shutil.copy(RESULTS / f"{name}.json", tmp_path)
    monkeypatch.setattr(Ledger, "_perform", lambda _, run, *rest: pytest.fail(f"{run} would be run again"))
    assert run(*called(name, data), "--out", tmp_path) == 0


def test_each_ablation_changes_the_recipe():
    recipes = [repr(recipe_of(settings)) for settings in ablations.RUNS.values() if "flat_start" not in settings]
    assert len(set(recipes)) == len(recipes)


@pytest.mark.parametrize("kind", ["both ways", "LSTM", "convolution"])
def test_a_rivals_search_in_a_batch_scores_as_its_training_pass_does_alone(kind):
    torch.manual_seed(0)
    spec, choose = Spec(vocab_size=12, d_model=8, heads=2), random.Random(0)
    model = (rivals.lstm(spec, 12) if kind == "both ways" else distance.MODELS[kind](spec)).eval()
    sources = [choose.choices(range(2, 12), k=length) for length in (1, 9, 4)]
    searches = [BeamSearch(s, Rules(start=0, end=1, longest=6), SearchSettings(beam=3, n_best=3)) for s in sources]
    finish(rivals.RivalBackend(model), searches)
    for search in searches:
        source, length = torch.tensor([search.source]), torch.tensor([len(search.source)])
        for hypothesis in search.finished:
            x = model.decode(torch.tensor([[0, *hypothesis.tokens]]), model.encode(source, length), length)[0]
            loss = torch.nn.functional.cross_entropy(
                x @ model.output_weight.T, torch.tensor([*hypothesis.tokens, 1]), reduction="sum"
            )
            assert hypothesis.log_probability == pytest.approx(-loss.item(), abs=1e-4)


def test_the_convolution_reaches_the_farthest_fact():
    encoder, length = distance.MODELS["convolution"](Spec(d_model=8)).encoder, distance.OPENING + distance.DISTANCES[-1]
    x = torch.randn(1, length + 1, 8, requires_grad=True)
    encoder(x, None)[0, -1, 0].backward()
    assert x.grad[0].abs().sum(-1).all()


@pytest.mark.parametrize("length", [8, 9, 40])
def test_a_recall_tasks_target_can_be_read_from_its_source(length):
    generator = np.random.default_rng(0)
    for _ in range(30):
        source, target = distance.by_key(generator, length)
        assert target[:-1] == [source[source.index(key) + 1] for key in distance.KEYS]
        assert set(target[:-1]) <= set(distance.VALUES)
        source, target = distance.TASKS["far"](generator, length)
        assert target[:-1] == [token for token in source[: distance.OPENING] if token in distance.VALUES]


def test_questions_on_a_shared_prompt_get_the_answers_of_generate():
    prompt, questions = "Locker 12 opens with 77.\nLocker 34 opens with 58.\n", ["Locker 34 opens with", "Locker 12"]
    folder, model = open_model(GPT2), heedful.load(GPT2, precision="float32")
    spec, backend = Runtime(precision="float32").load(folder)

    def cut(text):
        return Reader(folder, spec).cut(0, text, framed=False)[0]

    asked = [(cut(each), cut(model.generate(prompt + each, max_tokens=3).text)) for each in questions]
    wrong = asked[0][0], [*asked[0][1][:-1], 5]
    assert middle.recalls(backend.decoder(), cut(prompt), [*asked, wrong]) == [True, True, False]


def test_peak_memory_is_what_a_layer_holds_at_once():
    with torch.no_grad():
        chain = torch.nn.Sequential(*(torch.nn.Tanh() for _ in range(5)))
        assert layers.peak_bytes(chain, torch.ones(1000)) == 2 * 4000


def test_exponents_and_crossings_of_known_curves():
    n = np.array([16, 64, 256, 1024])
    assert exhibits.exponent(n, 3.0 * n**2) == pytest.approx(2)
    assert exhibits.crossing(n, n**2, 100 * n) == pytest.approx(100)
    assert (exhibits.crossing(n, n**2, n), exhibits.crossing(n, n, n**2)) == (0, None)


def test_bracket_f1_of_a_tree_worked_by_hand(tmp_path):
    (tmp_path / "one.mrg").write_text(MICE)
    (gold,) = trees.read_trees(tmp_path / "one.mrg")
    assert trees.linearised(gold) == "oS oNP DT NNS cNP oVP VBD oPRT RP cPRT cVP . cS"
    # S and ADVP are right, and so is VP, since the full stop does not count. NP is missing, and both PPs are wrong.
    guess = trees.repaired("oS oPP DT cPP oPP NNS oVP VBD oADVP RP cADVP . cVP cPP cS", gold.leaves()).tree
    assert trees.bracket_scores([gold], [guess]) == pytest.approx({"precision": 60, "recall": 75, "f1": 200 / 3})
    assert trees.bracket_scores([gold], [trees.right_branching(gold, "VP")])["precision"] == pytest.approx(200 / 3)
    assert trees.bracket_scores([gold, gold], [gold, None])["recall"] == 50


def test_a_tree_comes_back_from_its_line_and_any_line_is_repaired():
    choose = random.Random(0)
    for _ in range(200):
        gold = random_tree(choose)
        symbols, words = trees.linearised(gold).split(), gold.leaves()
        back = trees.repaired(" ".join(symbols), words)
        assert not back.unbalanced and not back.miscounted
        assert re.sub(r"\bXX\b", "", trees.linearised(back.tree)).split() == [s for s in symbols if s[0] in "oc"]
        assert back.tree.treepositions("leaves") == gold.treepositions("leaves")
        del symbols[choose.randrange(len(symbols))]
        assert any(trees.repaired(" ".join(symbols), words)[1:])
        assert trees.repaired(" ".join(choose.choices(symbols, k=choose.randrange(20))), words).tree.leaves() == words


@pytest.mark.parametrize("broken", [MICE[:-3], "(S (NP The mice) (VP (V ran)))", "(S (NP) (V ran))", "(S (N a) ran)"])
def test_a_broken_tree_is_named_by_its_line(tmp_path, broken):
    (tmp_path / "bad.mrg").write_text(f"{MICE}\n\n{broken}\n")
    with pytest.raises(heedful.HeedfulError, match=r"bad\.mrg, line 3"):
        trees.read_trees(tmp_path / "bad.mrg")


def test_the_papers_bleu_gives_credit_for_parts_of_compounds():
    scores = wmt14.both_ways(["Das ist der EU-Gipfel von heute."], ["Das ist der EU-Rat von heute."])
    assert scores["compound_split_bleu"] == pytest.approx(100 * (8 / 9 * 6 / 8 * 4 / 7 * 2 / 6) ** 0.25)
    assert scores["sacrebleu"] < scores["compound_split_bleu"]
