"""The time of `heedful sync` with nothing to do, and how it grows. No model is used.

python benchmarks/sync.py [--sizes 2500 5000 10000 20000] [--format json]
"""

import argparse
import json
import os
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

from common import machine, run, save

from heedful.project.config import read_config
from heedful.project.run import sync
from heedful.project.translating import Result

LANGUAGES = ["de", "fr", "es", "pt-BR", "ja"]
PER_GROUP = 50


def write_source(folder: Path, kind: str, size: int, ending: str = ".") -> None:
    """One catalogue, or a page for each group. The `ending` is that of the first text."""
    texts = [f"Open file {n} of {{{{name}}}} in a new window{'.' if n else ending}" for n in range(size)]
    groups = {f"group{n}": texts[n : n + PER_GROUP] for n in range(0, size, PER_GROUP)}
    (folder / "en").mkdir(exist_ok=True)
    if kind == "json":
        catalogue = {name: {f"key{n}": text for n, text in enumerate(group)} for name, group in groups.items()}
        (folder / "en" / "app.json").write_text(json.dumps(catalogue, indent=2))
    for name, group in groups.items() if kind == "md" else ():
        (folder / "en" / f"{name}.md").write_text("\n\n".join(group) + "\n")


def stand_in(config, language, wanted, corrections):  # noqa: ANN001, ANN201
    return [Result((f"{language} ", *each.segment.parts)) for each in wanted]


def command(config: Path, *options: str) -> dict[str, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = run([sys.executable, "-m", "heedful", "sync", "--config", config, *options]).seconds
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"seconds": round(seconds, 2), "cpu": round(sum(after[:2]) - sum(before[:2]), 2)}


def measure(scratch: Path, kind: str, size: int) -> dict[str, dict[str, float]]:
    os.environ["HEEDFUL_CACHE"] = str(cache := scratch / "cache")
    (folder := scratch / "project").mkdir()
    files = f'[[files]]\nsource = "en/*.{kind}"\ntarget = "{{language}}/{{path}}"\n'
    (config := folder / "heedful.toml").write_text(f'format_version = 1\nsource = "en"\ntargets = {LANGUAGES}\n{files}')

    def work(ending: str) -> dict[str, float]:
        write_source(folder, kind, size, ending)
        start = time.process_time()
        sync(read_config(config), translate=stand_in)
        return {"cpu": round(time.process_time() - start, 2)}

    def stamps() -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    results = {"first run": work("."), "one change": work("!")}
    before = stamps()
    results["idle"] = command(config)
    shutil.rmtree(cache)
    results["idle, no cache"] = command(config)
    if stamps() != before:
        raise SystemExit("an idle run touched a file")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2500, 5000, 10_000, 20_000])
    parser.add_argument("--format", choices=["json", "md"], default="json")
    arguments, results = parser.parse_args(), {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            results[size] = measure(Path(scratch), arguments.format, size)
        print(size, results[size], flush=True)
    save(f"sync-{arguments.format}", {"machine": machine(), "languages": len(LANGUAGES), "strings": results})


if __name__ == "__main__":
    main()
