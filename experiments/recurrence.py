import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median

import click
import torch
from sacrebleu.metrics import BLEU
from torch.utils.flop_counter import FlopCounterMode

from experiments.ledger import Ledger, Result, Settings, data_argument, experiment
from experiments.rivals import Rival, RivalBackend, lstm
from experiments.training import (
    SMALL,
    SMOKE,
    Float32Loop,
    multi30k,
    multi30k_test,
    reopened,
    size_of,
    summary,
    train,
    translator_of,
)
from heedful.cli.terminal import say, with_progress
from heedful.decoding.protocol import Backend
from heedful.training.batches import Position, batches_from
from heedful.training.corpus import Corpus
from heedful.training.loop import Loop
from heedful.translation.evaluation import p_values, timed

BOTH = SMALL | {"clip_norm": 1.0, "warmup_steps": 400}
TUNING_STEPS, FULL = 1200, {"steps": 3600, "validations": 9}
TIMING = {"steps": 40, "rounds": 5}
LENGTHS = {"up to 8": range(9), "9 to 11": range(9, 12), "12 to 15": range(12, 16), "over 15": range(16, 10_000)}


class LstmLoop(Loop):
    def first_model(self) -> Rival:
        """As wide as brings its size nearest to the Transformer's."""
        transformer = super().first_model()
        spec, size = transformer.spec, size_of(transformer)
        with torch.device("meta"):
            widths = range(spec.heads, 3 * spec.d_model, spec.heads)
            width = min(widths, key=lambda width: abs(size_of(lstm(spec, width)) - size))
        torch.manual_seed(self.recipe.seed)
        return lstm(spec, width)

    def backend(self) -> Backend:
        return RivalBackend(self.learner.model)

    def save_model(self) -> None:
        """A model folder holds only Transformers. The run's state has these weights."""


LOOPS = {"Transformer": Float32Loop, "LSTM": LstmLoop}


class Race:
    def __init__(self, ledger: Ledger, data: Path) -> None:
        self.ledger, self.corpora = ledger, (multi30k(data, "train"), multi30k(data, "val"))
        self.sources, self.references = multi30k_test(data)
        self.finals: dict[str, Settings] = {}

    def settings(self, model: str, **changes: object) -> Settings:
        smoke = SMOKE | {"validations": 1} if self.ledger.smoke else {}
        return {"model": model, "training": BOTH | changes | smoke}

    def trained(self, settings: Settings, folder: Path) -> Result:
        kind = LOOPS[settings["model"]]
        progress = train(settings["training"], self.corpora, folder, self.ledger.hardware, kind=kind)
        return summary(progress) | {"curve": {score["step"]: score["bleu"] for score in progress.scores}}

    def best_rate(self, model: str) -> float:
        """Doubles or halves the rate until both neighbours of the best have a higher perplexity on val."""
        rates = {1.0}
        while True:
            runs = {f"{model}, rate {rate:g}": self.settings(model, rate=rate, steps=TUNING_STEPS) for rate in rates}
            results = self.ledger.results(runs, self.trained).values()
            best = min(zip((result["valid_perplexity"] for result in results), rates, strict=True))[1]
            if self.ledger.smoke or {best / 2, best * 2} <= rates:
                return best
            rates.add(best * 2 if best * 2 not in rates else best / 2)

    def bleu(self, lines: Sequence[str], lengths: range = range(10_000)) -> float:
        chosen = [n for n, source in enumerate(self.sources) if len(source.split()) in lengths]
        if not chosen:
            return 0.0
        return BLEU().corpus_score([lines[n] for n in chosen], [[self.references[n] for n in chosen]]).score

    def tested(self, settings: Settings, folder: Path) -> Result:
        result, runs = {}, []
        for model in LOOPS:
            loop = reopened(self.ledger.folder(model, self.finals[model]), self.ledger.hardware, LOOPS[model])
            runs.append(timed(translator_of(loop).translate(self.sources)))
            result[model] = {
                "parameters": size_of(loop.learner.model),
                "bleu": self.bleu(runs[-1].lines),
                "by_length": {name: self.bleu(runs[-1].lines, lengths) for name, lengths in LENGTHS.items()},
            }
        counts = {name: sum(len(line.split()) in each for line in self.sources) for name, each in LENGTHS.items()}
        return result | {"sentences": counts, "p": p_values(*runs, self.references, "de")["bleu"]}

    def costs(self, settings: Settings, folder: Path) -> Result:
        """Of one step, as the mean over the same batches. The models take turns, since a host's speed drifts."""
        loops = {}
        for model, kind in LOOPS.items():  # new models cost the same, so the timing needs no trained ones
            one_step = settings[model]["training"] | {"steps": 1, "validations": 1}
            train(one_step, self.corpora, folder / model, self.ledger.hardware, kind=kind)
            loops[model] = reopened(folder / model, self.ledger.hardware, kind)
        first = loops["Transformer"]
        corpus = Corpus(first.store.work / "train")
        batches = list(islice(batches_from(corpus, first.recipe.batch_tokens, 1, Position()), settings["steps"]))

        def seconds(model: str) -> float:
            began = time.perf_counter()
            for step, (pairs, _) in enumerate(batches):
                loops[model].learner.learn(corpus, pairs, step, epoch=0, rate=0.0)
            return (time.perf_counter() - began) / len(batches)

        def operations(model: str) -> float:
            # The counter sees only products of matrices, and the fused LSTM kernel would hide its own.
            with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None), FlopCounterMode(display=False) as counter:
                seconds(model)
            return counter.get_total_flops() / len(batches)

        rounds = with_progress(range(settings["rounds"]), "Timing", settings["rounds"])
        times = [{model: seconds(model) for model in LOOPS} for _ in rounds]
        return {
            model: {"seconds": median(each[model] for each in times), "operations": operations(model)}
            for model in LOOPS
        }


@experiment
@data_argument
@click.option("--untimed", is_flag=True, help="Leave out the timing, which needs an idle machine, until a later call.")
def main(ledger: Ledger, data: Path, untimed: bool) -> None:
    """An LSTM against a Transformer of the same size, through the same trainer and search.

    DATA is Multi30k, as for `ablations`.
    """
    race = Race(ledger, data)
    race.finals = {model: race.settings(model, rate=race.best_rate(model), **FULL) for model in LOOPS}
    ledger.results(race.finals, race.trained)
    ledger.results({"test2016": race.finals}, race.tested)
    if untimed:
        say("The cost of a step was not measured.")
    else:
        timing = {"steps": 1, "rounds": 1} if ledger.smoke else TIMING
        ledger.results({"cost of a step": timing | race.finals}, race.costs)
