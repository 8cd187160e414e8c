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
from collections.abc import Callable
from pathlib import Path

from common import machine, run, save

from heedful.project.config import read_config
from heedful.project.run import sync
from heedful.project.translating import Result

LANGUAGES = ["de", "fr", "es", "pt-BR", "ja"]
PER_PAGE = 50


def _lines(line: str, before: str = "", after: str = "") -> Callable[[dict[str, str]], str]:
    return lambda entries: before + "".join(line.format(key, text) for key, text in entries.items()) + after


def _string_catalogue(entries: dict[str, str]) -> str:
    units = {key: {"localizations": {"en": {"stringUnit": {"value": text}}}} for key, text in entries.items()}
    return json.dumps({"sourceLanguage": "en", "strings": units}, indent=2)


CATALOGUES = {
    "json": lambda entries: json.dumps(entries, indent=2),
    "yml": _lines("  {}: {}\n", "en:\n"),
    "xml": _lines('  <string name="{}">{}</string>\n', "<resources>\n", "</resources>\n"),
    "strings": _lines('"{}" = "{}";\n'),
    "properties": _lines("{}={}\n"),
    "pot": _lines(
        '\n#. {}\nmsgid "{}"\nmsgstr ""\n', 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    ),
    "xcstrings": _string_catalogue,
}


def write_source(folder: Path, kind: str, size: int, ending: str) -> None:
    """One catalogue, or many pages. The `ending` is that of the first text."""
    texts = [f"Open file {n} of {{{{name}}}} in a new window{'.' if n else ending}" for n in range(size)]
    (folder / "en").mkdir(exist_ok=True)
    path = folder / "en" / f"app.{kind}"
    if kind == "md":
        for first in range(0, size, PER_PAGE):
            path.with_stem(f"page{first}").write_text("\n\n".join(texts[first : first + PER_PAGE]) + "\n")
    elif kind == "xcstrings" and path.exists():  # it holds the translations too
        path.write_text(path.read_text().replace(f'"{texts[0][:-1]}."', f'"{texts[0]}"'))
    else:
        path.write_text(CATALOGUES[kind]({f"key{n}": text for n, text in enumerate(texts)}))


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
    source, target = ["en/app.xcstrings"] * 2 if kind == "xcstrings" else [f"en/*.{kind}", "{language}/{path}"]
    files = f'[[files]]\nsource = "{source}"\ntarget = "{target}"\n'
    (config := folder / "heedful.toml").write_text(f'format_version = 1\nsource = "en"\ntargets = {LANGUAGES}\n{files}')

    def work(ending: str) -> dict[str, float]:
        write_source(folder, kind, size, ending)
        start = time.process_time()
        tallies = sync(read_config(config), translate=stand_in)
        if {each.translated for each in tallies.values()} != {size if ending == "." else 1}:
            raise SystemExit(f"the run did other work than it should: {tallies}"[:1000])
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
    parser.add_argument("--format", choices=[*CATALOGUES, "md"], default="json")
    arguments, results = parser.parse_args(), {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            results[size] = measure(Path(scratch), arguments.format, size)
        print(size, results[size], flush=True)
    save(f"sync-{arguments.format}", {"machine": machine(), "languages": len(LANGUAGES), "strings": results})


if __name__ == "__main__":
    main()
