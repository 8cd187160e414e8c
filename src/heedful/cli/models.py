import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from heedful.checkpoints.sources import registry
from heedful.checkpoints.sources.directions import Direction, nearest, route, summary, typed_directions
from heedful.checkpoints.sources.installed import install, installed_models, models_folder, read_manifest, uninstall
from heedful.cli.options import as_json
from heedful.cli.terminal import say
from heedful.core.errors import HeedfulError, UsageError

Row = dict[str, Any]


@click.command()
@click.argument("action", type=click.Choice(["list", "get", "remove"]), default="list")
@click.argument("pairs", nargs=-1, metavar="[PAIR]...")
@click.option("--all", "everything", is_flag=True, help="List what can be downloaded too.")
@as_json
def models(action: str, pairs: Sequence[str], everything: bool, as_json: bool) -> None:
    """List, download or remove Firefox's models.

    A PAIR is de-en. A single language, such as de, means both ways with English.
    """
    if action == "list":
        if pairs:
            raise UsageError("list takes no pairs. Use get or remove, or leave them out")
        rows = _list(everything)
    elif everything:
        raise UsageError(f"--all goes only with list. Name the pairs to {action}")
    elif not pairs:
        raise UsageError(f"name the pairs to {action}, as in: heedful models {action} de-en")
    else:
        rows = _get(pairs) if action == "get" else _remove(pairs)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    elif not rows:
        say(f"No models are installed in {models_folder()}. See heedful models list --all")
    else:
        for row in rows:
            place = row["folder"] or ("removed" if action == "remove" else "not installed")
            click.echo(f"{row['pair']:<11} {row['architecture'] or '':<12} {row['bytes'] / 1e6:3.0f} MB  {place}")


def _list(everything: bool) -> list[Row]:
    entries = registry.entries() if everything else {}
    rows = {direction: _row(direction, entry.architecture, entry.size) for direction, entry in entries.items()}
    rows |= {direction: _installed_row(direction, folder) for direction, folder in installed_models().items()}
    return [rows[direction] for direction in sorted(rows)]


def _get(pairs: Sequence[str]) -> list[Row]:
    """Every pair is looked up before any is downloaded."""
    installed, wanted = installed_models(), list[Direction]()
    for pair in pairs:
        asked = typed_directions(pair)
        offered = set(installed)
        if not all(route(direction, offered) for direction in asked):
            offered.update(registry.entries())
        routes = {direction: route(direction, offered) for direction in asked}
        if not any(routes.values()):
            raise HeedfulError(f"the registry has no released model for {pair}. Choose among these: {summary(offered)}")
        for direction, steps in routes.items():
            wanted += steps
            if not steps:
                say(f"The registry has no released model for {direction}.")
    return [
        _installed_row(direction, installed.get(direction) or install(registry.entries()[direction]))
        for direction in dict.fromkeys(wanted)
    ]


def _remove(pairs: Sequence[str]) -> list[Row]:
    """Nothing is removed if a pair is mistyped."""
    installed, rows = installed_models(), []
    for direction in dict.fromkeys(direction for pair in pairs for direction in _named(pair, installed)):
        rows.append(_installed_row(direction, installed[direction]) | {"installed": False, "folder": None})
        uninstall(installed[direction])
    return rows


def _named(pair: str, installed: Collection[Direction]) -> list[Direction]:
    found = [direction for asked in typed_directions(pair) if (direction := nearest(asked, installed))]
    if not found:
        raise HeedfulError(f"{pair} is not installed. These are: {summary(installed)}")
    return found


def _installed_row(direction: Direction, folder: Path) -> Row:
    architecture = None
    with suppress(HeedfulError):  # a damaged model must still be seen, and removed
        architecture = str(read_manifest(folder).get("architecture", "")) or None
    size = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    return _row(direction, architecture, size) | {"installed": True, "folder": str(folder)}


def _row(direction: Direction, architecture: str | None, size: int) -> Row:
    return {
        "pair": str(direction),
        "model": direction.model,
        "source": direction.source,
        "target": direction.target,
        "architecture": architecture,
        "bytes": size,
        "licence": registry.LICENCE,
        "installed": False,
        "folder": None,
    }
