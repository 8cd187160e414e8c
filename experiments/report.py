import json
import re
from pathlib import Path

import click
from xxhash import xxh32_hexdigest

from experiments.drawing import Exhibits
from experiments.exhibits import EXHIBITS
from experiments.ledger import RESULTS, read_runs
from heedful.cli.terminal import say
from heedful.core.errors import HeedfulError
from heedful.core.files import atomic_write

MANUAL = RESULTS.parents[1] / "docs" / "experiments.md"


def exhibits_of(out: Path) -> Exhibits:
    every = Exhibits()
    for name, draw in EXHIBITS.items():
        if runs := read_runs(out / f"{name}.json"):
            try:
                exhibits = draw(runs)
            except (KeyError, IndexError, ValueError, StopIteration):
                say(f"warning: {out / name}.json lacks some runs, and was left out. Run {name} again to finish it")
                continue
            every.tables |= exhibits.tables
            every.plots |= exhibits.plots
            for figure in exhibits.plots.values():  # so that a test can tell a stale picture
                figure.set_label(f"{name}.json {xxh32_hexdigest(json.dumps(runs).encode())}")
    if not every.tables and not every.plots:
        raise HeedfulError(f"{out} has no finished experiment. Run one with the same --out")
    return every


def with_tables(page: str, tables: dict[str, str]) -> str:
    """Each table takes the place of what stands between `<!-- its name -->` and `<!-- end -->`."""

    def filled(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n\n{tables[match[1]]}\n\n<!-- end -->" if match[1] in tables else match[0]

    return re.sub(r"<!-- ([\w-]+) -->.*?<!-- end -->", filled, page, flags=re.DOTALL)


@click.command("report")
@click.option("--out", type=click.Path(path_type=Path), default=RESULTS, help="Default: experiments/results.")
def main(out: Path) -> None:
    """Draw the tables and plots from the results files: into the manual, or for another --out into its report.md."""
    exhibits = exhibits_of(out)
    if out.resolve() == RESULTS.resolve():
        path, pictures = MANUAL, MANUAL.parent / "pictures"
        page = with_tables(MANUAL.read_text("utf-8"), exhibits.tables)
    else:
        path, pictures = out / "report.md", out
        parts = [f"## {name}\n\n{text}\n" for name, text in exhibits.tables.items()]
        page = "\n".join(parts + [f"![{name}]({name}.png)\n" for name in exhibits.plots])
    for name, figure in exhibits.plots.items():
        with atomic_write(pictures / f"{name}.png") as file:
            figure.savefig(file, format="png", dpi=110, metadata={"Software": None, "Source": figure.get_label()})
    with atomic_write(path) as file:
        file.write(page.encode())
    say(f"Wrote {path}")
