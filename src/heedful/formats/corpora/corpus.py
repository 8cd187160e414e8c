"""Pairs of sentences from any file that holds them."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import starmap, zip_longest
from pathlib import Path
from typing import Any

from heedful.core.errors import HeedfulError
from heedful.core.files import extension_of
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.lines import read_lines
from heedful.formats.registry import CORPUS_MODULES
from heedful.text.bitext import Unit


def read_corpus(files: Sequence[Path], languages: Languages) -> Iterator[TextPair]:
    """`files` is one file with both sides, or a source and a target file with a sentence on each line."""
    if len(files) == 2:
        return _side_by_side(*files)
    (path,) = files
    return _reader(path, ", or give two files of lines with --train-pair or --valid-pair").read_pairs(path, languages)


def read_units(path: Path, languages: Languages) -> Iterator[Unit]:
    """For a memory: with the inline codes and the keys, in the formats that have them."""
    reader = _reader(path)
    if hasattr(reader, "read_units"):
        return reader.read_units(path, languages)
    return starmap(Unit, reader.read_pairs(path, languages))


def _reader(path: Path, other_cure: str = "") -> Any:
    if (extension := extension_of(path)) not in CORPUS_MODULES:
        raise HeedfulError(f"{path}: cannot tell the format. Name it {', '.join(CORPUS_MODULES)}{other_cure}")
    return import_module(f"heedful.formats.{CORPUS_MODULES[extension]}")


def _side_by_side(source: Path, target: Path) -> Iterator[TextPair]:
    counts, uneven = [0, 0], False
    for first, second in zip_longest(read_lines(source), read_lines(target)):
        counts[0] += first is not None
        counts[1] += second is not None
        if first is None or second is None:
            uneven = uneven or bool((first or second or "").strip())  # blank lines at the end shift nothing
        else:
            yield first, second
    if uneven:
        raise HeedfulError(
            f"{source} has {counts[0]:,} lines but {target} has {counts[1]:,}. Each line needs its translation "
            "on the same line of the other file"
        )
