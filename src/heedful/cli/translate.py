import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import click

from heedful.cli import options
from heedful.cli.terminal import line_in, naming_the_place, output_to, say, with_progress
from heedful.errors import UsageError
from heedful.formats.lines import lines_of, read_lines
from heedful.results import Translation


class Input(NamedTuple):
    texts: Iterable[str]
    place: Callable[[int], str]
    total: int | None


@click.command()
@click.argument("text", nargs=-1)
@click.option("-i", "--input", "input_file", type=options.FILE, metavar="FILE", help="Read this file.")
@click.option("-o", "--output", "output_file", type=options.FILE, metavar="FILE", help="Write this file.")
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

    if input_file and output_file and output_file.is_file() and output_file.samefile(input_file):
        raise UsageError(f"{output_file} is both the input and the output. Write to another file")
    given = _input(text, input_file)
    warnings = 0
    with output_to(output_file) as output, naming_the_place(given.place):
        translator = Translator.load(**settings)
        # Lines on a terminal are their own progress, and a bar would run over what someone is typing.
        show = not (text or output.isatty() or (given.total is None and sys.stdin.isatty()))
        with closing(with_progress(translator.stream(given.texts), "Translating", given.total, show=show)) as results:
            for index, result in enumerate(results):
                output.write(_written(index, result, as_json, settings["n_best"] is not None).encode())
                output.flush()
                for warning in result.warnings:
                    say(f"warning: {given.place(index)}: {warning.message}")
                    warnings += 1
    if warnings and strict:
        sys.exit(1)


def _input(texts: Sequence[str], path: Path | None) -> Input:
    if texts and path:
        raise UsageError("give TEXT or --input, not both")
    if texts:
        lines = [(n, line.rstrip("\r")) for n, text in enumerate(texts, 1) for line in text.split("\n")]
        return Input([line for _, line in lines], lambda index: f"text {lines[index][0]}", len(lines))
    if path is None or str(path) == "-":
        # Unbuffered: a typed line arrives at once, and no lock is held when Python exits.
        stdin = open(0, "rb", buffering=0, closefd=False)  # noqa: SIM115
        return Input(lines_of(stdin, "standard input"), line_in("standard input"), None)
    # Counting finds an unreadable line before any work is done. A pipe can be read only once.
    is_pipe = path.is_fifo() or path.is_char_device()
    return Input(read_lines(path), line_in(str(path)), None if is_pipe else sum(1 for _ in read_lines(path)))


def _written(index: int, result: Translation, as_json: bool, as_list: bool) -> str:
    if as_json:
        return json.dumps(asdict(result), ensure_ascii=False) + "\n"
    if not as_list:
        return result.text + "\n"
    entries = [(each.text, each.score) for sentence in result.sentences for each in sentence.n_best]
    return "".join(f"{index} ||| {text} ||| {score:.6f}\n" for text, score in entries or [(result.text, 0)])
