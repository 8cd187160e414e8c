from pathlib import Path
from typing import NamedTuple

from sacrebleu.metrics import BLEU

from experiments.ledger import Ledger, Result, Settings, data_argument, experiment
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
from heedful.core.errors import HeedfulError

SEEDS = 1, 2, 3
PAPER_BLEU = 25.8  # the base model, on newstest2013


class Row(NamedTuple):
    changes: Settings
    in_paper: str = ""  # the row of Table 3 that it stands for
    paper_bleu: float | None = None


class FlatStart(Float32Loop):
    def rate_at(self, step: int, spent: float) -> float:
        return super().rate_at(max(step, self.recipe.warmup_steps), spent)


def _layers(count: int) -> Settings:
    return {"encoder_layers": count, "decoder_layers": count}


ROWS = {
    "1 head": Row({"heads": 1}, "(A) 1 head", 24.9),
    "2 heads": Row({"heads": 2}, "(A) 4 heads", 25.5),
    "8 heads": Row({"heads": 8}, "(A) 16 heads", 25.8),
    "16 heads": Row({"heads": 16}, "(A) 32 heads", 25.4),
    "d_k 6": Row({"d_k": 6}, "(B) d_k 16", 25.1),
    "d_k 12": Row({"d_k": 12}, "(B) d_k 32", 25.4),
    "1 layer": Row(_layers(1), "(C) 2 layers", 23.7),
    "3 layers": Row(_layers(3), "(C) 8 layers", 25.5),
    "d_model 48": Row({"d_model": 48}, "(C) d_model 256", 24.5),
    "d_model 192": Row({"d_model": 192}, "(C) d_model 1024", 26.0),
    "d_ff 192": Row({"d_ff": 192}, "(C) d_ff 1024", 25.4),
    "d_ff 768": Row({"d_ff": 768}, "(C) d_ff 4096", 26.2),
    "dropout 0": Row({"dropout": 0.0}, "(D) the same", 24.6),
    "dropout 0.2": Row({"dropout": 0.2}, "(D) the same", 25.5),
    "smoothing 0": Row({"label_smoothing": 0.0}, "(D) the same", 25.3),
    "smoothing 0.2": Row({"label_smoothing": 0.2}, "(D) the same", 25.7),
    "learned positions": Row({"positions": "learned"}, "(E) the same", 25.7),
    "no positions": Row({"positions": "none"}),
    "no √d_k": Row({"scale_attention": False}),
    "no warm-up": Row({"warmup_steps": 0}),  # equation 3 then starts at 24 times the baseline's highest rate
    "no warm-up, same peak": Row({"flat_start": True}),
}
RUNS = {f"baseline, seed {seed}": SMALL | {"seed": seed} for seed in SEEDS}
RUNS |= {name: SMALL | row.changes for name, row in ROWS.items()}


@experiment
@data_argument
def main(ledger: Ledger, data: Path) -> None:
    """Table 3: change one thing at a time.

    DATA has train, val and test_2016_flickr in .en and .de, from data/task1/raw of
    https://github.com/multi30k/dataset.
    """
    corpora, (sources, references) = (multi30k(data, "train"), multi30k(data, "val")), multi30k_test(data)

    def perform(settings: Settings, folder: Path) -> Result:
        settings = dict(settings)
        kind = FlatStart if settings.pop("flat_start", False) else Float32Loop
        try:
            progress = train(settings, corpora, folder, ledger.hardware, kind=kind)
        except HeedfulError as error:
            if "no longer finite" not in str(error):
                raise
            return {"diverged": True}
        loop = reopened(folder, ledger.hardware)
        lines = [result.text for result in translator_of(loop).translate(sources)]
        bleu = BLEU().corpus_score(lines, [references]).score
        return summary(progress) | {"parameters": size_of(loop.learner.model), "test_bleu": bleu}

    smoke = {name: RUNS[name] | SMOKE for name in ("baseline, seed 1", "no warm-up, same peak")}
    ledger.results(smoke if ledger.smoke else RUNS, perform)
