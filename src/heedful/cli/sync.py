import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import click

from heedful.cli.options import FILE, as_json
from heedful.cli.terminal import say, with_progress
from heedful.core.errors import UsageError
from heedful.project import run, translating
from heedful.project.config import Config, read_config
from heedful.project.report import FAILURES, WARNINGS, Finding, Tally
from heedful.text.bitext import Unit

MOST_SHOWN = 10  # findings of one kind in one file


@click.command()
@click.option("--config", "path", type=FILE, default="heedful.toml", metavar="FILE", help="Default: heedful.toml.")
@click.option("--init", is_flag=True, help="Look at the repository, and write the config.")
@click.option(
    "--check", is_flag=True, help="Change nothing. Fail on what is missing, stale or has broken placeholders."
)
@click.option("--strict", is_flag=True, help="Also fail on warnings, and on what needs review.")
@as_json
@click.pass_context
def sync(context: click.Context, path: Path, init: bool, check: bool, strict: bool, as_json: bool) -> None:
    """Keep an app or a docs site translated.

    Translates what is new or changed, removes what has gone, and keeps what people wrote.
    """
    if init:
        if check or strict:
            raise UsageError("--init only writes the config. Leave out --check and --strict")
        _initialize(path, as_json)
        return
    config = read_config(path)
    tallies = run.sync(config, check=check, translate=_with_progress)
    kinds = {finding.kind for tally in tallies.values() for finding in tally.findings}
    failing = {*(FAILURES if check or strict else ["error"]), *(WARNINGS if strict else ())}
    if as_json:
        click.echo(json.dumps(_as_json(tallies, passed=not kinds & failing), indent=2, ensure_ascii=False).encode())
    else:
        _show(dict.fromkeys(finding for tally in tallies.values() for finding in tally.findings))
        if "review" in kinds:
            marks = f"its review line in {config.lock_name}, or the file's own mark, such as fuzzy"
            say(f"To clear a review, edit the entry, or delete {marks}.")
        if kinds & {"missing", "stale"}:
            say("To bring it up to date, run: heedful sync")
        _show_table(tallies, "to translate" if check else "translated", "to remove" if check else "removed")
    context.exit(1 if kinds & failing else 0)


def _initialize(path: Path, as_json: bool) -> None:
    from heedful.project.discovery import write_config

    rules, targets = write_config(path)
    if as_json:
        click.echo(json.dumps({"config": str(path), "rules": rules, "targets": targets}, indent=2))
    elif targets:
        say(f"Wrote {path}, for {', '.join(targets)}. Read it, and then run: heedful sync")
    else:
        say(f"Wrote {path}. There are no translations yet: name your languages in its targets, and run: heedful sync")


def _with_progress(
    config: Config, language: str, wanted: Sequence[translating.Wanted], corrections: Sequence[Unit]
) -> Iterable[translating.Result]:
    results = translating.translate(config, language, wanted, corrections)
    return with_progress(results, f"Translating into {language}", len(wanted))


def _as_json(tallies: Mapping[str, Tally], *, passed: bool) -> dict[str, object]:
    counts = ("translated", "kept", "removed", "review")
    return {
        "passed": passed,
        "languages": {language: {name: getattr(each, name) for name in counts} for language, each in tallies.items()},
        "findings": [
            {"language": language} | finding._asdict()
            for language, each in tallies.items()
            for finding in each.findings
        ],
    }


def _show(findings: Iterable[Finding]) -> None:
    seen = Counter[tuple[str, str]]()
    for each in findings:
        seen[each.file, each.kind] += 1
        if each.kind == "error":
            say(f"error: {each.message}")
        elif seen[each.file, each.kind] <= MOST_SHOWN:
            place = ", ".join(filter(None, [each.file, f"line {each.line}" if each.line else "", each.key]))
            say(f"{each.kind}: {place}: {each.message}" + (each.old_wording and f". It was: {each.old_wording:.300}"))
    for (file, kind), count in seen.items():
        if count > MOST_SHOWN:
            say(f"{kind}: {file}: {count - MOST_SHOWN:,} more. --json lists them all")


def _show_table(tallies: Mapping[str, Tally], translated: str, removed: str) -> None:
    heads, width = [translated, "kept", removed, "review"], max(map(len, ["language", *tallies]))
    click.echo("language".ljust(width) + "".join(f"  {head:>7}" for head in heads))
    for language, each in tallies.items():
        counts = zip(heads, [each.translated, each.kept, each.removed, each.review], strict=True)
        click.echo(language.ljust(width) + "".join(f"  {count:>{max(7, len(head))},}" for head, count in counts))
