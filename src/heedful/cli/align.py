from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from heedful.cli import options
from heedful.cli.lines import lines_from
from heedful.cli.terminal import check_output, naming_the_place, output_to
from heedful.core.errors import TextError


@click.command()
@options.files
@options.model
@options.runtime
def align(input_file: Path | None, output_file: Path | None, **settings: Any) -> None:
    """Link the words of `source ||| target` lines. Writes i-j pairs, counted from 0, source first."""
    from heedful.translation.translator import Translator

    check_output(output_file, input_file)
    given = lines_from(input_file)
    with output_to(output_file) as output, naming_the_place(given.place):
        aligned = Translator.load(**settings).align(_pairs(given.texts))
        with closing(given.watched(aligned, "Aligning", output)) as results:
            for links in results:
                output.write(" ".join(f"{source}-{target}" for source, target in links).encode() + b"\n")
                output.flush()


def _pairs(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for index, line in enumerate(lines):
        if line.strip() and line.count("|||") != 1:
            raise TextError(index, f"it has {line.count('|||')} separators. Write it as: source ||| target")
        source, _, target = line.partition("|||")
        yield source.strip(), target.strip()
