"""The descendants in int8 beside transformers, and the language models beside CTranslate2 int8. Run nothing else.

Each peer's settings are tried on newstest2013. Then all take turns on newstest2014, each in a process of its own.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from common import Finished, in_turns, machine, rate, run, save
from descendants_data import BART, BERT, DATA_HELP, FLAN, GPT2, MINILM, SMOLLM2, VIT, WHISPERS

from heedful.core.machine import available_threads

Settings = dict[str, Any]

CORES = available_threads()
JOBS: list[Settings] = [
    *(
        {"model": model, "task": "continue", "tokens": 64, "count": count, "batch": count > 3}
        for model in (GPT2, SMOLLM2)
        for count in (3, 16)
    ),
    {"model": FLAN, "task": "translate", "tokens": 64, "count": 8, "batch": False},
    {"model": BART, "task": "summarise", "tokens": 64, "count": 1, "batch": False},
    {"model": BERT, "task": "fill_mask", "count": 40, "batch": False},
    {"model": MINILM, "task": "embed", "count": 500, "batch": True},
    {"model": VIT, "task": "classify", "count": 8, "batch": False},
    *({"model": model, "task": "transcribe", "count": 3, "batch": False} for model in WHISPERS),
]
LIBRARIES = [{"CT2_USE_MKL": "0"}, {"CT2_USE_MKL": "1"}, {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"}]


def timed(job: Settings, year: int) -> Finished:
    script = Path(__file__).with_name("descendants_contender.py")
    return run([sys.executable, script, json.dumps(job | {"year": year})], job.get("environment"))


def converted(model: str, work: Path) -> str:
    folder = work / model.replace("/", "-")
    if not folder.exists():
        converter = Path(sys.executable).with_name("ct2-transformers-converter")
        run([converter, "--model", model, "--output_dir", folder, "--quantization=int8", "--copy_files=tokenizer.json"])
    return str(folder)


def compare(job: Settings, work: Path, rounds: int) -> Settings:
    choices: dict[str, list[Settings]] = {"heedful": [{}], "transformers": [{"int8": False}, {"int8": True}]}
    if job["task"] == "continue":
        job = job | {"converted": converted(job["model"], work)}
        shares = [{"workers": 1, "threads": CORES}, {"workers": CORES if job["batch"] else 1, "threads": 1}]
        choices["ctranslate2"] = [share | {"environment": library} for share in shares for library in LIBRARIES]

    def fastest(toolkit: str) -> Settings:
        return max(choices[toolkit], key=lambda choice: rate(timed(job | choice | {"toolkit": toolkit}, 2013)))

    best = {toolkit: fastest(toolkit) for toolkit in choices}
    contenders = [partial(timed, job | choice | {"toolkit": toolkit}, 2014) for toolkit, choice in best.items()]
    rates = {name: list(map(rate, runs)) for name, runs in zip(best, in_turns(rounds, *contenders), strict=True)}
    ours = statistics.median(rates["heedful"])
    return {
        name: {"a second": [round(r, 2) for r in each], "ratio": round(ours / statistics.median(each), 2), **best[name]}
        for name, each in rates.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help=DATA_HELP)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", metavar="TEXT", help="models with this in their name. Nothing is saved")
    arguments = parser.parse_args()
    results: Settings = {"machine": machine("heedful", "ctranslate2", "transformers", "torch"), "jobs": []}
    with tempfile.TemporaryDirectory() as work:
        for job in [job for job in JOBS if re.search(arguments.only or "", job["model"])]:
            results["jobs"].append(job | compare(job | {"data": arguments.data}, Path(work), arguments.rounds))
            print(results["jobs"][-1], flush=True)
    if not arguments.only:
        save("descendants_speed", results)


if __name__ == "__main__":
    main()
