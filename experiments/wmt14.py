import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

import click
from sacrebleu.metrics import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from experiments.ledger import Ledger, Result, Settings, data_argument, experiment
from experiments.training import (
    EN_DE,
    SMALL,
    SMOKE,
    changes_of,
    found,
    read_test_set,
    recipe_of,
    reopened,
    size_of,
    translator_of,
)
from heedful import Translator
from heedful.cli.terminal import say, with_progress
from heedful.core.errors import HeedfulError
from heedful.core.files import atomic_write
from heedful.formats.lines import read_lines
from heedful.nn.backend import find_device
from heedful.training.hardware import Hardware
from heedful.training.loop import Loop

CORPORA = ["training/europarl-v7.de-en", "commoncrawl.de-en", "training/news-commentary-v9.de-en"]
VALID, TEST = "newstest2013.en-de", "newstest2014.en-de"
SLICE_LINES = 8  # of each test set. A model that has learnt nothing writes to the length limit
REFERENCE_MODEL = "google-t5/t5-small"


def both_ways(lines: Sequence[str], references: Sequence[str]) -> Result:
    """Today's way, and the paper's: Moses's tokens, with a hyphenated word counted as three."""
    punctuation, moses = MosesPunctNormalizer("de"), MosesTokenizer("de")

    def split(line: str) -> str:
        tokens = moses.tokenize(punctuation.replace_unicode_punct(line), return_str=True)
        return re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", tokens)

    plain, tokenised = BLEU(), BLEU(tokenize="none", force=True, smooth_method="none")
    return {
        "lines": len(lines),
        "sacrebleu": plain.corpus_score(lines, [references]).score,
        "signature": str(plain.get_signature()),
        "compound_split_bleu": tokenised.corpus_score([*map(split, lines)], [[*map(split, references)]]).score,
    }


def pair(data: Path, stem: str) -> list[Path]:
    return [found(data, f"{stem}.{language}") for language in EN_DE]


def scored(translator: Translator, files: Sequence[Path], every: int = 1) -> Result:
    sources, references = (lines[::every] for lines in read_test_set(files))
    results = with_progress(translator.stream(sources), "Translating", len(sources))
    return both_ways([result.text for result in results], references)


def sliced(data: Path, folder: Path) -> Path:
    """A folder like DATA. Its three corpora are thirds of what is left of the validation set after its first lines."""
    (folder / "training").mkdir(parents=True, exist_ok=True)
    for language, valid, test in zip(EN_DE, pair(data, VALID), pair(data, TEST), strict=True):
        lines = list(read_lines(valid))
        parts = {VALID: lines[:SLICE_LINES], TEST: list(islice(read_lines(test), SLICE_LINES))}
        parts |= {stem: lines[SLICE_LINES + n :: len(CORPORA)] for n, stem in enumerate(CORPORA)}
        for stem, part in parts.items():
            with atomic_write(folder / f"{stem}.{language}") as file:
                file.write("".join(f"{line}\n" for line in part).encode())
    return folder


def train_under_torchrun(settings: Settings, data: Path, out: Path, hardware: Hardware, processes: int) -> None:
    command = ["--standalone", "--nproc-per-node", processes, "-m", "heedful", "train"]
    command += [word for stem in CORPORA for word in ("--train-pair", *pair(data, stem))]
    command += ["--valid-pair", *pair(data, VALID), "--from", "en", "--to", "de", "--out", out]
    command += ["--recipe", settings["recipe"], "--device", hardware.device.type]
    command += ["--threads", max(1, hardware.threads // processes)]
    command += [word for change in changes_of(settings) for word in ("--set", change)]
    say(" ".join(map(str, ["torchrun", *command])))
    with subprocess.Popen([sys.executable, "-m", "torch.distributed.run", *map(str, command)]) as torchrun:
        try:
            torchrun.wait()
        finally:  # killed, it would leave its workers running. Asked, it has them save first
            torchrun.terminate()
            torchrun.wait()
    if torchrun.returncode:
        raise HeedfulError("training stopped, for the reason above. The same command goes on from its last save")


def step_cost(loop: Loop, recipe: str) -> Result:
    logs, progress = EventAccumulator(str(loop.store.logs)).Reload(), loop.progress
    speed = median(event.value for event in logs.Scalars("train/tokens_per_second"))
    seconds, full_steps = progress.tokens / progress.step / speed, recipe_of({"recipe": recipe}).steps
    return {
        "parameters": size_of(loop.learner.model),
        "tokens_in_a_step": progress.tokens / progress.step,
        "seconds_for_a_step": seconds,
        "full_steps": full_steps,
        "days_for_all": seconds * full_steps / 86_400,
    }


@experiment
@data_argument
@click.option("--full", type=click.Choice(["base", "big"]), help="The paper's whole run, in place of the slice.")
@click.option("--processes", type=click.IntRange(1), default=2, show_default=True, help="One for each GPU, or core.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True, help="To train on.")
def main(ledger: Ledger, data: Path, full: str | None, processes: int, device: str) -> None:
    """WMT14 English to German under torchrun: a few timed steps on a slice, or the whole run.

    The slice needs an idle machine, 16 GB, and newstest2013.en-de.en, newstest2014.en-de.de and so on in DATA.
    docs/experiments.md gives the downloads.
    """
    read_test_set(pair(data, TEST))  # a fault in it should show before the training
    ledger.hardware = hardware = replace(ledger.hardware, device=find_device(device))

    def perform(settings: Settings, folder: Path) -> Result:
        if "model" in settings:
            translator = Translator.load(settings["model"], target="de", threads=hardware.threads, raw=True, exact=True)
            return scored(translator, pair(data, TEST), settings["every"])
        files = data if full else sliced(data, folder / "data")
        train_under_torchrun(settings, files, folder / "model", hardware, processes)
        loop = reopened(folder / "model", hardware)
        scores = scored(translator_of(loop), pair(files, TEST))
        return {"processes": processes} | step_cost(loop, settings["recipe"]) | scores

    brief = {"validations": 1, "average_last": 1, "save_minutes": 60.0}
    runs = {
        "base, on a slice": {"recipe": "base", "steps": 2} | brief,
        "big, on a slice": {"recipe": "big", "steps": 1} | brief,
        "t5-small": {"model": REFERENCE_MODEL, "every": 3},
    }
    if full:
        runs = {full: {"recipe": full}}
    ledger.results({"a small model": SMALL | SMOKE | brief} if ledger.smoke else runs, perform)
