"""What the shortcuts cost: chrF and BLEU of the bare model with them, and under `--exact`."""

import argparse
import tempfile
from pathlib import Path

from common import evaluated, machine, save
from training import DATA_HELP, train

# Wide enough that its vocabulary is screened too.
OWN_MODEL = ["--minutes=4", "--set=d_model=256", "--set=encoder_layers=2", "--set=decoder_layers=2"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("--year", type=int, choices=[2013, 2014], default=2014, help="2013 is for setting them")
    arguments, results = parser.parse_args(), {"machine": machine("heedful", "sacrebleu")}
    news, captions = arguments.data / f"wmt/newstest{arguments.year}", arguments.data / "multi30k"

    def compare(name: str, model: Path | str, stem: str, target: str, beam: int) -> None:
        files = [Path(f"{stem}.{side}") for side in ("en", target)]
        results[name] = {}
        for way, flags in {"exact": ["--exact"], "default": []}.items():
            report = evaluated(model, files, target, "--beam", str(beam), *flags)
            results[name][way] = {metric: round(report[metric]["score"], 2) for metric in ("chrf", "bleu")}
        print(name, results[name], flush=True)
        save(f"shortcuts_{arguments.year}", results)

    for target, beam in ("de", 4), ("fr", 4), ("de", 1), ("fr", 1):
        compare(f"t5-small, en-{target}, beam {beam}", "google-t5/t5-small", f"{news}.en-{target}", target, beam)
    with tempfile.TemporaryDirectory() as work:
        model, test = Path(work) / "model", "val" if arguments.year == 2013 else "test_2016_flickr"
        train(model, "de", "--train-pair", captions / "train.en.gz", captions / "train.de.gz", *OWN_MODEL)
        for beam in 4, 1:
            compare(f"trained on Multi30k, {test}, beam {beam}", model, f"{captions / test}", "de", beam)


if __name__ == "__main__":
    main()
