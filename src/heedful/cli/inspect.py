import warnings
from pathlib import Path
from typing import Any

import click

from heedful.cli import options
from heedful.cli.terminal import naming_the_place, say
from heedful.errors import UsageError


@click.command()
@click.argument("text")
@click.option("--target", "translation", metavar="TEXT", help="A translation to read. Default: the model's own.")
@click.option("-o", "--output", type=options.FILE, required=True, metavar="FILE", help=".html, .png, .svg or .pdf.")
@options.model
@click.option("--kind", type=click.Choice(["encoder", "decoder", "cross"]), default="encoder", show_default=True)
@click.option("--layer", type=int, metavar="N", help="From 0. A figure's default is the mean of all.")
@click.option("--head", type=int, metavar="N", help="From 0. Default: the mean of all.")
@click.option("--view", type=click.Choice(["lines", "heatmap", "overview"]), help="Default: lines; figures: heatmap.")
@click.option("--pieces", is_flag=True, help="Show the model's tokens in place of whole words.")
@options.runtime
def inspect(
    text: str,
    translation: str | None,
    output: Path,
    kind: str,
    layer: int | None,
    head: int | None,
    view: str | None,
    pieces: bool,
    **settings: Any,
) -> None:
    """Show what the model attended to, as an interactive page or a figure."""
    from heedful.translator import Translator
    from heedful.viewer.attention import check_extension

    check_extension(output)
    if not text.strip():
        raise UsageError("TEXT is blank. Give a sentence")
    if settings["model"] is None and settings["target"] is None and settings["source"] in (None, "en"):
        settings["target"] = "de"
    settings["precision"] = settings["precision"] or "float32"  # one sentence is quick, and these are the true weights
    with naming_the_place(lambda _: "the text"):
        attention = Translator.load(**settings).inspect(text, translation)
    with warnings.catch_warnings(record=True) as caught:
        attention.save(output, kind, layer, head, pieces=pieces, **({"view": view} if view else {}))
    if any("missing from font" in str(each.message) for each in caught):
        say("warning: the figure's font lacks some of these letters. Set font.family in matplotlibrc, or write a page")
    say(f"Wrote {output}")
