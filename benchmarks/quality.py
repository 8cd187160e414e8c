"""BLEU and chrF on the whole of newstest2014, by `heedful evaluate`, in int8 and in float32."""

import argparse
import json
import sys
from pathlib import Path

from common import WMT_HELP, machine, run, save

RUNS = [
    ("google-t5/t5-small", "de", "int8"),
    ("google-t5/t5-small", "de", "float32"),
    ("google-t5/t5-small", "fr", "int8"),
    ("google-t5/t5-base", "de", "int8"),
    ("google-t5/t5-base", "fr", "int8"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    data = parser.parse_args().data
    rows = []
    for model, target, precision in RUNS:
        source, reference = (data / f"newstest2014.en-{target}.{side}" for side in ("en", target))
        command = [
            sys.executable,
            "-m",
            "heedful",
            "evaluate",
            "--raw",
            "--json",
            "--source",
            source,
            "--reference",
            reference,
        ]
        report = json.loads(run([*command, "--model", model, "--to", target, "--precision", precision]).output)
        rows.append(
            {"model": model, "target": target, "precision": precision} | {m: report[m] for m in ("bleu", "chrf")}
        )
        print(model, target, precision, *(f"{m} {report[m]['score']:.2f}" for m in ("bleu", "chrf")), flush=True)
        save("quality", {"machine": machine("heedful", "sacrebleu"), "runs": rows})


if __name__ == "__main__":
    main()
