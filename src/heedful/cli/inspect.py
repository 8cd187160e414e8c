import os
import warnings
from pathlib import Path
from typing import Any

import click

from heedful.cli import options
from heedful.cli.terminal import naming_the_place, say
from heedful.core.errors import UsageError
from heedful.core.files import check_distinct


@click.command()
@click.argument("text", metavar="INPUT")
@click.option("--target", "translation", metavar="TEXT", help="An output to read. Default: the model's own.")
@click.option("-o", "--output", type=options.FILE, required=True, metavar="FILE", help=".html, .png, .svg or .pdf.")
@options.model
@click.option(
    "--kind",
    type=click.Choice(["encoder", "decoder", "cross"]),
    help="Default: the first that the model has; cross for sound.",
)
@click.option("--layer", type=int, metavar="N", help="From 0. Default: a telling one; figures: the mean of all.")
@click.option("--head", type=int, metavar="N", help="From 0. With --layer, the default is the mean of all.")
@click.option("--view", type=click.Choice(["lines", "heatmap", "overview"]), help="Default: lines; figures: heatmap.")
@click.option("--pieces", is_flag=True, help="Show the model's tokens in place of whole words.")
@options.runtime
def inspect(
    text: str,
    translation: str | None,
    output: Path,
    model: str | None,
    source: str | None,
    target: str | None,
    kind: str | None,
    layer: int | None,
    head: int | None,
    view: str | None,
    pieces: bool,
    **settings: Any,
) -> None:
    """Show what the model attended to, as a page or a figure.

    INPUT is a text, or the name of a picture or sound file.
    """
    from heedful.tasks.model import load
    from heedful.translation.translator import Translator
    from heedful.viewer.attention import check_extension

    check_extension(output)
    if os.path.isfile(text):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        check_distinct(Path(text), output)
    if not text.strip():
        raise UsageError("INPUT is blank. Give a sentence")
    settings["precision"] = settings["precision"] or "float32"  # one input is quick, and these are the true weights
    if model is None and target is None and source in (None, "en"):
        target = "de"
    loaded = load(model, **settings) if model else Translator.load(source=source, target=target, **settings)
    with naming_the_place(lambda _: "the text"):
        attention = loaded.inspect(text, translation, source=source, target=target)
    with warnings.catch_warnings(record=True) as caught:
        attention.save(output, kind, layer, head, pieces=pieces, **({"view": view} if view else {}))
    if any("missing from font" in str(each.message) for each in caught):
        say("warning: the figure's font lacks some of these letters. Set font.family in matplotlibrc, or write a page")
    say(f"Wrote {output}")
