"""BLEU and chrF on the whole of newstest2014, by `heedful evaluate`, in int8 and in float32."""

import argparse
from pathlib import Path

from common import WMT_HELP, evaluated, machine, save

RUNS = [
    ("google-t5/t5-small", "de", "float32"),
    ("google-t5/t5-base", "de", "int8"),
    ("google-t5/t5-base", "fr", "int8"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    data = parser.parse_args().data
    rows = []
    for model, target, precision in RUNS:
        files = [data / f"newstest2014.en-{target}.{side}" for side in ("en", target)]
        report = evaluated(model, files, target, "--exact", "--precision", precision)
        rows.append(
            {"model": model, "target": target, "precision": precision} | {m: report[m] for m in ("bleu", "chrf")}
        )
        print(model, target, precision, *(f"{m} {report[m]['score']:.2f}" for m in ("bleu", "chrf")), flush=True)
        save("quality", {"machine": machine("heedful", "sacrebleu"), "runs": rows})


if __name__ == "__main__":
    main()
