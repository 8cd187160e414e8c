"""Whole runs of `heedful train`."""

import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import HEEDFUL, T5_SMALL, assert_refused, heedful
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy import SMALL, arguments, last_weights, reversals, run_here, write_table

from heedful import Translator
from heedful.training import learner, loop, store
from heedful.training.recipe import SHIPPED

pytestmark = pytest.mark.usefixtures("blank_curves")

SAMPLES = Path(__file__).parents[1] / "samples"
EXACT = [*SMALL, "precision=float32", "dropout=0", "validations=1", "batch_tokens=300", "epsilon=1e-4"]


@pytest.fixture
def corpus(tmp_path):
    return write_table(tmp_path / "toy.tsv", reversals(400))


def at_step(monkeypatch, number, action):
    learn = learner.Learner.learn

    def hooked(self, corpus, pairs, step, *rest):
        if step == number:
            action(self)
        return learn(self, corpus, pairs, step, *rest)

    monkeypatch.setattr(learner.Learner, "learn", hooked)


def assert_same_weights(first, second, tolerance=0.0):
    first, second = last_weights(first), last_weights(second)
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], atol=tolerance, rtol=0, err_msg=name)


def test_a_toy_task_is_really_learnt_through_the_command_line(tmp_path, monkeypatch, capfd):
    monkeypatch.undo()  # this run's curve is really drawn
    pairs, out = list(dict.fromkeys(reversals(6000))), tmp_path / "model"
    corpus = write_table(tmp_path / "toy.tsv", pairs[100:])
    assert run_here(arguments(corpus, out, "--steps", 500, changes=[*SMALL, "dropout=0", "rate=0.02"])) == 0
    assert "BLEU" in capfd.readouterr().out
    stdin = "\n".join(source for source, _ in pairs[:100]).encode()
    lines = heedful("translate", "--model", out, stdin=stdin, without=["torch"]).stdout.splitlines()
    assert sum(line == target for line, (_, target) in zip(lines, pairs, strict=False)) >= 95

    logs = EventAccumulator(str(out / "training/logs")).Reload()
    assert logs.Scalars("train/loss")[-1].value < logs.Scalars("train/loss")[0].value / 2
    assert [event.step for event in logs.Scalars("valid/bleu")] == [125, 250, 375, 500]
    assert (out / "learning-curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("optimiser", ["muon", "adam"])
def test_stopped_and_resumed_equals_unbroken(corpus, tmp_path, monkeypatch, capfd, optimiser):
    changes = [*SMALL, f"optimiser={optimiser}", "average_last=4", "average_spacing=0.1", "dropout_ramp_epochs=2"]
    whole, broken = (arguments(corpus, tmp_path / name, "--steps", 30, changes=changes) for name in ("whole", "broken"))
    assert run_here(whole) == 0
    for step, number in [(3, signal.SIGINT), (25, signal.SIGTERM)]:
        at_step(monkeypatch, step, lambda _, number=number: os.kill(os.getpid(), number))
        assert run_here(broken) == 128 + number
        assert f"Stopped at step {step} and saved" in capfd.readouterr().err
        assert Translator.load(tmp_path / "broken").translate(["a b"])[0].text
    assert run_here(broken) == 0
    assert_same_weights(tmp_path / "whole", tmp_path / "broken")
    assert (tmp_path / "whole/model.safetensors").read_bytes() == (tmp_path / "broken/model.safetensors").read_bytes()
    assert run_here(broken) == 0 and "already finished" in capfd.readouterr().err


def test_a_kill_loses_only_the_steps_since_the_last_save(corpus, tmp_path):
    changes = [*SMALL, "save_minutes=0", "validations=1"]  # it is saving for much of the time
    whole, killed = (arguments(corpus, tmp_path / name, "--steps", 40, changes=changes) for name in ("whole", "killed"))
    with subprocess.Popen([*HEEDFUL, *killed], stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "killed/training/state.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)  # or it might finish meanwhile
        try:
            assert run_here(killed) == 1  # the folder is taken
        finally:
            process.kill()
    assert 0 < store.Store(tmp_path / "killed").read_state()[0].step < 40
    assert run_here(killed) == run_here(whole) == 0
    assert_same_weights(tmp_path / "whole", tmp_path / "killed")


def test_accumulation_and_two_ranks_equal_one_large_batch(corpus, tmp_path):
    def command(name, *changes):
        return arguments(corpus, tmp_path / name, "--steps", 12, "--set=warmup_steps=1", changes=[*EXACT, *changes])

    assert run_here(command("one")) == run_here(command("passes", "pass_tokens=70")) == 0
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run([*torchrun, "-m", "heedful", *command("ranks")], capture_output=True, env=environment)
    assert done.returncode == 0 and done.stdout.count(b"BLEU") == 1, done.stderr.decode()
    for other in ("passes", "ranks"):
        assert_same_weights(tmp_path / "one", tmp_path / other, 2e-4)
    start = load_file(tmp_path / "one/training/start/model.safetensors")["embedding.weight"]
    assert abs(last_weights(tmp_path / "one")["model/embedding.weight"] - start).max() > 0.02


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_recipe_takes_a_step(corpus, tmp_path, name):
    shallow = ["encoder_layers=1", "decoder_layers=1", "batch_tokens=100", "held_out=2", "search.max_length=3"]
    assert run_here(arguments(corpus, tmp_path / "m", "--recipe", name, "--steps", 1, changes=shallow)) == 0
    start = load_file(tmp_path / "m/training/start/model.safetensors")["embedding.weight"]
    assert not np.array_equal(load_file(tmp_path / "m/model.safetensors")["embedding.weight"], start)


def test_the_last_checkpoints_are_averaged_and_the_best_model_is_kept(corpus, tmp_path, monkeypatch):
    seen, scores = [], iter([10.0, 50.0, 20.0, 30.0])

    monkeypatch.setattr(loop, "backend_for", lambda spec, weights, _: seen.append(weights["embedding.weight"].copy()))
    monkeypatch.setattr(loop, "score", lambda *_: {"bleu": 0, "chrf": next(scores)})
    changes = [*SMALL, "validations=3", "average_last=3", "average_spacing=0.3334"]
    assert run_here(arguments(corpus, tmp_path / "m", "--steps", 9, changes=changes)) == 0
    np.testing.assert_allclose(seen[3], np.mean(seen[:3], 0), atol=1e-6)
    assert np.array_equal(load_file(tmp_path / "m/model.safetensors")["embedding.weight"], seen[1])


def test_minutes_end_the_run_and_set_the_schedule(corpus, tmp_path, monkeypatch):
    def ticks():  # the loop's own clock, so that a busy machine takes as many steps
        yield from itertools.count(time.monotonic(), 0.02)

    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=ticks().__next__))
    assert run_here(arguments(corpus, tmp_path / "m", "--minutes", 0.1, "--set=warmup_steps=1")) == 0
    rates = [
        event.value for event in EventAccumulator(str(tmp_path / "m/training/logs")).Reload().Scalars("train/rate")
    ]
    assert rates[0] == pytest.approx(6e-3) and rates[-1] < rates[0]


def test_a_budget_that_preparation_uses_up_is_a_warning(corpus, tmp_path, capfd):
    assert run_here(arguments(corpus, tmp_path / "m", "--minutes", 0.0001)) == 0
    assert "took most of the budget" in capfd.readouterr().err


def test_one_bad_batch_is_skipped_even_if_it_is_the_last(corpus, tmp_path, monkeypatch, capfd):
    learn = learner.Learner.learn
    monkeypatch.setattr(learner.Learner, "learn", lambda *given: (np.nan, 1) if given[3] == 3 else learn(*given))
    assert run_here(arguments(corpus, tmp_path / "m", "--steps", 3)) == 0
    assert "step 3 was skipped" in capfd.readouterr().err


def test_other_settings_or_data_on_the_same_folder_are_refused_by_name(corpus, tmp_path, capfd):
    out = tmp_path / "m"
    assert run_here(arguments(corpus, out, "--steps", 2)) == 0
    assert run_here(arguments(shutil.copy(corpus, tmp_path / "moved.tsv"), out, "--steps", 2)) == 0
    write_table(corpus, reversals(400, seed=1))
    assert run_here(arguments(corpus, out, "--steps", 3, "--set=d_ff=8")) == 1
    message = capfd.readouterr().err.splitlines()[-1]
    for words in ["steps was 2 and is now 3", "model.d_ff was 64 and is now 8", "training data has changed (toy.tsv)"]:
        assert words in message


@pytest.mark.parametrize("fault", ["not finite", "full disk"])
def test_a_failure_never_overwrites_a_good_checkpoint(corpus, tmp_path, monkeypatch, capfd, fault):
    out, good = tmp_path / "m", {}

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fail(running):
        good.update({path: path.read_bytes() for path in out.rglob("*.safetensors")})
        if fault == "full disk":
            monkeypatch.setattr(os, "fsync", full)
        else:
            running.model.embedding.weight.data[5] = torch.nan

    at_step(monkeypatch, 14, fail)
    command = arguments(corpus, out, "--steps", 40, "--set=save_minutes=0")
    assert run_here(command) == 1
    assert ("No space" if fault == "full disk" else "no longer finite") in capfd.readouterr().err
    assert len(good) == 3 and all(path.read_bytes() == content for path, content in good.items())
    assert not list(out.rglob("*.partial"))
    monkeypatch.undo()
    assert run_here(command) == 0


def test_bad_input_leaves_nothing_behind_and_touches_nothing(corpus, tmp_path, capfd):
    assert run_here(arguments(write_table(tmp_path / "one.tsv", [("Yes", "Ja")]), tmp_path / "m")) == 1
    assert "no pair is left" in capfd.readouterr().err and not (tmp_path / "m").exists()
    assert run_here(arguments(corpus, tmp_path)) == 1
    assert "holds other files" in capfd.readouterr().err and not (tmp_path / "training").exists()
    assert run_here(arguments(corpus, tmp_path / "m", "--init", T5_SMALL)) == 2
    assert_refused(heedful(*arguments(corpus, tmp_path / "m"), without=["torch"]), "pip install '.[train]'")


def test_a_run_of_format_version_1_still_goes_on(tmp_path, capfd):
    out = shutil.copytree(SAMPLES / "run-v1", tmp_path / "m")
    command = arguments(SAMPLES / "run-v1.tsv", out, "--recipe", SAMPLES / "recipe-v1.toml", changes=[])
    assert run_here(command) == 0
    assert "Going on from step 5" in capfd.readouterr().err
    progress, _ = store.Store(out).read_state()
    assert progress.step == 40 and progress.losses[-1][1] < progress.losses[0][1]


def test_t5_learns_a_term_with_a_letter_that_it_lacked(tmp_path, capfd):
    verbs = {"Open": "öffnen", "Close": "schließen", "Save": "speichern", "Print": "drucken", "Show": "zeigen"}
    pairs = [(f"{en} widget {n}", f"Ätzling {n} {de}") for en, de in verbs.items() for n in range(2, 14)]
    corpus, out = write_table(tmp_path / "memory.tsv", pairs), tmp_path / "tuned"
    changes = ["batch_tokens=50", "validations=1", "warmup_steps=1", "rate=1e-3"]
    assert run_here(arguments(corpus, out, "--init", T5_SMALL, "--steps", 16, changes=changes)) == 0
    table, notes = capfd.readouterr()
    assert "Added 1 letters to the vocabulary: Ä" in notes and "worse" not in notes
    assert [line.split()[0] for line in table.splitlines()[1:]] == ["before", "after", "change"]
    assert Translator.load(out).translate(["Save widget 77"])[0].text == "Ätzling 77 speichern"


def test_tuning_says_so_if_the_model_got_worse(tmp_path, capfd):
    corpus = write_table(tmp_path / "copy.tsv", [(source, source) for source, _ in reversals(300)])
    valid = write_table(tmp_path / "valid.tsv", reversals(20, seed=5))
    options = "--init", SAMPLES / "model-v1", "--valid", valid, "--steps", 60
    assert run_here(arguments(corpus, tmp_path / "m", *options, changes=["rate=0.01", "validations=1"])) == 0
    assert "the tuned model is worse" in capfd.readouterr().err


def test_marian_can_be_tuned(marian, corpus, tmp_path):
    assert run_here(arguments(corpus, tmp_path / "m", "--init", marian, "--steps", 60, changes=["rate=0.01"])) == 0
    before = json.loads((tmp_path / "m/training/plan.json").read_text())["before"]
    assert store.Store(tmp_path / "m").read_state()[0].best["chrf"] > before["chrf"] + 10


@pytest.mark.parametrize(
    "changes",
    [
        ["positions=learned", "attention=linear"],
        ["positions=rotary", "attention=window", "window=7", "kv_heads=1"],
        ["positions=relative", "attention=window", "window=7", "heads=4"],
    ],
    ids=" ".join,
)
def test_later_attention_learns_the_toy_task(tmp_path, changes):
    pairs = list(dict.fromkeys(reversals(6000)))
    changes = [*SMALL, "dropout=0", "rate=0.02", "validations=1", "batch_tokens=400", *changes]
    corpus = write_table(tmp_path / "toy.tsv", pairs[100:])
    assert run_here(arguments(corpus, tmp_path / "out", "--steps", 400, changes=changes)) == 0
    results = Translator.load(tmp_path / "out", raw=True).translate([source for source, _ in pairs[:100]])
    assert sum(result.text == target for result, (_, target) in zip(results, pairs, strict=False)) >= 80
