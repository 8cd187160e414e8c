import sys
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heedful.cli.options import FILE
from heedful.cli.terminal import check_output, output_to, say, with_progress
from heedful.core.errors import UsageError

if TYPE_CHECKING:
    from heedful.training.run import Outcome


@click.command()
@click.option("--train", "files", type=FILE, multiple=True, metavar="FILE", help="TSV, CSV, JSON, TMX, XLIFF, PO, MO.")
@click.option("--train-pair", "pairs", type=FILE, nargs=2, multiple=True, metavar="SOURCE TARGET", help="Line files.")
@click.option("--valid", type=FILE, metavar="FILE", help="Validation pairs. Default: some are held out.")
@click.option("--valid-pair", type=FILE, nargs=2, metavar="SOURCE TARGET", help="The same, as line files.")
@click.option("--from", "source", required=True, metavar="LANG", help="Source language.")
@click.option("--to", "target", required=True, metavar="LANG", help="Target language.")
@click.option("--out", type=FILE, required=True, metavar="DIR", help="The model's folder. A stopped run goes on.")
@click.option("--recipe", metavar="NAME|FILE.toml", help="quick (default), tiny, base, big, or tune (with --init).")
@click.option("--init", metavar="M", help="Fine-tune this model.")
@click.option("--minutes", type=float, metavar="N", help="The budget in time, everything included.")
@click.option("--steps", type=int, metavar="N", help="The budget in steps.")
@click.option("--seed", type=int, metavar="N", help="Default: 1.")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a key of the recipe.")
@click.option("--device", metavar="D", help="Default: cuda if there is one, else cpu.")
@click.option("--threads", type=click.IntRange(1, 256), metavar="N", help="Default: the cores that may be used.")
def train(
    files: Sequence[Path],
    pairs: Sequence[Sequence[Path]],
    valid: Path | None,
    valid_pair: Sequence[Path] | None,
    source: str,
    target: str,
    out: Path,
    recipe: str | None,
    init: str | None,
    changes: Sequence[str],
    device: str | None,
    threads: int | None,
    **flags: Any,
) -> None:
    """Train a model on parallel text, or fine-tune one."""
    began = time.monotonic()
    if not files and not pairs:
        raise UsageError("give a corpus with --train FILE or --train-pair SOURCE TARGET")
    if valid and valid_pair:
        raise UsageError("give --valid or --valid-pair, not both")
    if flags["minutes"] is not None and flags["steps"] is not None:
        raise UsageError("give --minutes or --steps, not both")
    for corpus in filter(None, [*files, *chain(*pairs), valid, *(valid_pair or ())]):
        check_output(None, corpus, "corpus")

    from heedful.training.recipe import load_recipe, parse_changes

    settings = load_recipe(recipe or ("tune" if init else "quick"), changes, **flags)
    if init and (fixed := parse_changes(changes).get("model", {}).keys() - {"dropout"}):
        raise UsageError(f"{', '.join(sorted(fixed))} cannot be set with --init: the model has its own")

    from heedful.checkpoints import open_checkpoint
    from heedful.core.languages import check_code
    from heedful.formats.corpora.pairs import Languages
    from heedful.training import run
    from heedful.training.hardware import hardware
    from heedful.training.request import Request

    checkpoint = open_checkpoint(init) if init else None
    if checkpoint and recipe in (None, "tune"):
        settings = load_recipe("tune", [*checkpoint.tuning, *changes], **flags)
    request = Request(
        train=[*([path] for path in files), *pairs],
        valid=[valid] if valid else valid_pair,
        languages=Languages(check_code(source), check_code(target)),
        recipe=settings,
        init=checkpoint,
    )
    with hardware(device, threads) as ours:
        outcome = run.train(request, out, ours, with_progress, began)
    if outcome.signal and not outcome.progress.finished:
        if ours.leads:
            say(f"Stopped at step {outcome.progress.step:,} and saved. The same command goes on from there.")
        sys.exit(128 + outcome.signal)
    if ours.leads:
        _report(outcome, out, init)


def _report(outcome: "Outcome", out: Path, init: str | None) -> None:
    before, after = outcome.before, outcome.progress.best
    assert after
    rows = {"before": before, "after": after} if before else {f"step {after['step']:,}": after}
    lines = [f"{f'{outcome.validation_pairs:,} validation pairs':24}{'BLEU':>8}{'chrF':>8}"]
    lines += [f"{name:24}{scores['bleu']:8.2f}{scores['chrf']:8.2f}" for name, scores in rows.items()]
    if before:
        lines.append(f"{'change':24}{after['bleu'] - before['bleu']:+8.2f}{after['chrf'] - before['chrf']:+8.2f}")
    with output_to(None) as output:
        output.write("\n".join([*lines, ""]).encode())
        output.flush()
    if before and after["chrf"] < before["chrf"]:
        say(f"warning: the tuned model is worse than {init}. Keep the original, or try more text or a lower rate")
    say(f"The model is in {out}. Use it with: heedful translate --model {out}")
