import json
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from heedful.cli import options
from heedful.cli.lines import check_distinct, lines_from, lines_in_arguments
from heedful.cli.terminal import naming_the_place, output_to, say
from heedful.errors import UsageError
from heedful.results import Translation


@click.command()
@click.argument("text", nargs=-1)
@options.files
@click.option("--format", type=click.Choice(["lines"]), expose_value=False, help="One line out for each line in.")
@options.model
@click.option("--n-best", type=int, metavar="N", help="Write the N best, as: index ||| text ||| score.")
@options.search
@options.runtime
@options.as_json
@click.option("--strict", is_flag=True, help="Exit with 1 if there was a warning.")
def translate(
    text: Sequence[str], input_file: Path | None, output_file: Path | None, as_json: bool, strict: bool, **settings: Any
) -> None:
    """Translate TEXT, a file, or standard input."""
    from heedful.translator import Translator

    if text and input_file:
        raise UsageError("give TEXT or --input, not both")
    check_distinct(input_file, output_file)
    given = lines_in_arguments(text) if text else lines_from(input_file)
    warnings = 0
    with output_to(output_file) as output, naming_the_place(given.place):
        translations = Translator.load(links=as_json, **settings).stream(given.texts)
        with closing(given.watched(translations, "Translating", output)) as results:
            for index, result in enumerate(results):
                output.write(_written(index, result, as_json, settings["n_best"] is not None).encode())
                output.flush()
                for warning in result.warnings:
                    say(f"warning: {given.place(index)}: {warning.message}")
                    warnings += 1
    if warnings and strict:
        sys.exit(1)


def _written(index: int, result: Translation, as_json: bool, as_list: bool) -> str:
    if as_json:
        return json.dumps(asdict(result), ensure_ascii=False) + "\n"
    if not as_list:
        return result.text + "\n"
    entries = [(each.text, each.score) for sentence in result.sentences for each in sentence.n_best]
    return "".join(f"{index} ||| {text} ||| {score:.6f}\n" for text, score in entries or [(result.text, 0)])
