import re
import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median

import click
from sacrebleu.metrics import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from experiments.ledger import Ledger, Result, Settings, data_argument, experiment
from experiments.training import EN_DE, SMALL, SMOKE, changes_of, found, recipe_of
from heedful import Translator
from heedful.checkpoints import open_checkpoint
from heedful.cli.terminal import say, with_progress
from heedful.errors import HeedfulError
from heedful.files import atomic_write
from heedful.formats.lines import read_lines
from heedful.training.store import Store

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


def scored(model: Path | str, files: Sequence[Path], threads: int, every: int = 1) -> Result:
    sources, references = (list(read_lines(path))[::every] for path in files)
    translator = Translator.load(model, source="en", target="de", threads=threads, raw=True)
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


def train_under_torchrun(settings: Settings, data: Path, out: Path) -> None:
    command = ["--standalone", "--nproc-per-node", settings["processes"], "-m", "heedful", "train"]
    command += [word for stem in CORPORA for word in ("--train-pair", *pair(data, stem))]
    command += ["--valid-pair", *pair(data, VALID), "--from", "en", "--to", "de", "--out", out]
    command += ["--recipe", settings["training"]["recipe"]]
    command += [word for change in changes_of(settings["training"]) for word in ("--set", change)]
    say(" ".join(map(str, ["torchrun", *command])))
    if subprocess.run([sys.executable, "-m", "torch.distributed.run", *map(str, command)]).returncode:
        raise HeedfulError("training stopped, for the reason above. The same command goes on from its last save")


def step_cost(out: Path, recipe: str) -> Result:
    store = Store(out)
    logs, progress = EventAccumulator(str(store.logs)).Reload(), store.read_state()[0]
    speed = median(event.value for event in logs.Scalars("train/tokens_per_second"))
    seconds, full_steps = progress.tokens / progress.step / speed, recipe_of({"recipe": recipe}).steps
    return {
        "parameters": sum(weight.size for weight in open_checkpoint(out).read_weights()[1].values()),
        "tokens_in_a_step": progress.tokens / progress.step,
        "seconds_for_a_step": seconds,
        "full_steps": full_steps,
        "days_for_all": seconds * full_steps / 86_400,
    }


@experiment
@data_argument
@click.option("--full", type=click.Choice(["base", "big"]), help="The paper's whole run, in place of the slice.")
@click.option("--processes", type=click.IntRange(1), default=2, show_default=True, help="One for each GPU, or core.")
def main(ledger: Ledger, data: Path, full: str | None, processes: int) -> None:
    """WMT14 English to German under torchrun: a few timed steps on a slice, or the whole run.

    The slice needs an idle machine, 16 GB, and newstest2013.en-de.en, newstest2014.en-de.de and so on in DATA.
    docs/experiments.md gives the downloads.
    """

    def perform(settings: Settings, folder: Path) -> Result:
        if "model" in settings:
            return scored(settings["model"], pair(data, TEST), ledger.hardware.threads, settings["every"])
        files = data if full else sliced(data, folder / "data")
        train_under_torchrun(settings, files, folder / "model")
        scores = scored(folder / "model", pair(files, TEST), ledger.hardware.threads)
        return step_cost(folder / "model", settings["training"]["recipe"]) | scores

    def run(recipe: str, **changes: object) -> Settings:
        return {"processes": processes, "training": {"recipe": recipe} | changes}

    brief = {"validations": 1, "average_last": 1, "save_minutes": 60.0}
    if ledger.smoke:
        runs = {"base, on a slice": run(**SMALL | SMOKE | brief)}
    elif full:
        runs = {full: run(full)}
    else:
        runs = {"base, on a slice": run("base", steps=2, **brief), "big, on a slice": run("big", steps=1, **brief)}
        runs["t5-small"] = {"model": REFERENCE_MODEL, "every": 3}
    ledger.results(runs, perform)
