import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import click

from heedful.cli import options
from heedful.cli.lines import lines_from, lines_in_arguments
from heedful.cli.terminal import check_output, naming_the_place, output_to, say, standard_input, with_progress
from heedful.core.errors import UsageError
from heedful.core.results import Translation, TranslationWarning
from heedful.formats.charsets import named_encoding
from heedful.formats.lines import read_whole
from heedful.formats.naming import check_json_output, conversion, input_format
from heedful.formats.registry import FORMATS, read_file, stated_languages
from heedful.formats.storage import LARGEST

Warnings = Iterator[tuple[str, TranslationWarning]]  # each with its place


@click.command()
@click.argument("text", nargs=-1)
@options.files
@click.option("--format", "kind", type=click.Choice(FORMATS), help="Default: by the extension, or else lines.")
@click.option("--encoding", metavar="NAME", help="The input's, such as cp1252, if it is not Unicode.")
@options.model
@click.option("--glossary", type=options.FILE, metavar="FILE", help="Terms and their translations, as CSV, TSV or TBX.")
@click.option("--n-best", type=int, metavar="N", help="Write each sentence's N best, as: line ||| text ||| score.")
@options.search
@options.runtime
@options.as_json
@click.option("--strict", is_flag=True, help="Exit with 1 if there was a warning.")
def translate(
    text: Sequence[str],
    input_file: Path | None,
    output_file: Path | None,
    kind: str | None,
    as_json: bool,
    strict: bool,
    **settings: Any,
) -> None:
    """Translate TEXT, a file, or standard input."""
    if text and input_file:
        raise UsageError("give TEXT or --input, not both")
    kind, converted_to = _check_files(text, input_file, output_file, kind, as_json, settings)
    settings["links"] = as_json
    is_streamed = FORMATS[kind].is_streamed
    if not is_streamed and settings["n_best"] and not as_json:
        raise UsageError("a document has room for one translation. For the n best, add --json")
    counts: Counter[str] = Counter()
    with output_to(output_file) as output:
        work = (
            _lines(text, input_file, output, settings)
            if is_streamed
            else _document(text, input_file, output, kind, converted_to, settings)
        )
        for place, warning in work:
            say(f"warning: {place}: {warning.message} [{warning.kind}]")
            counts[warning.kind] += 1
    if counts or (not settings["raw"] and (not is_streamed or output_file)):
        kinds = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
        total = "1 warning" if counts.total() == 1 else f"{counts.total():,} warnings"
        say(f"{total}: {kinds}" if counts else total)
    if counts and strict:
        sys.exit(1)


def _check_files(
    text: Sequence[str],
    path: Path | None,
    output: Path | None,
    named: str | None,
    as_json: bool,
    settings: dict[str, Any],
) -> tuple[str, str]:
    """Gives the input's format, and the extension that it is converted to, if any."""
    from heedful.translation.options import files_named

    if not text:
        check_output(output, path)
    elif settings["encoding"]:
        raise UsageError("--encoding is for a file or standard input. Leave it out with TEXT")
    for read, role in files_named(settings):
        check_output(output, read, role)
    kind = named or input_format(path, settings["source"])
    if as_json:
        check_json_output(output, settings["target"])
        return kind, ""
    return kind, conversion(kind, path, output, settings["target"], is_named=bool(named))


def _lines(text: Sequence[str], path: Path | None, output: BinaryIO, settings: dict[str, Any]) -> Warnings:
    from heedful.translation.translator import Translator

    given = lines_in_arguments(text) if text else lines_from(path, named_encoding(settings["encoding"]))
    translations = Translator.load(**settings).stream_lines(given.texts, {})
    with naming_the_place(given.place), closing(given.watched(translations, "Translating", output)) as results:
        for index, result in enumerate(results):
            written = (
                _as_json(result, index)
                if settings["links"]
                else _as_list(result, index)
                if settings["n_best"]
                else result.text
            )
            output.write(written.encode() + b"\n")
            output.flush()
            yield from ((given.place(index), warning) for warning in result.warnings)


def _document(
    text: Sequence[str], path: Path | None, output: BinaryIO, kind: str, converted_to: str, settings: dict[str, Any]
) -> Warnings:
    from heedful.translation.translator import Translator

    if text:
        name = "the text"
        content = "\n".join([*text, ""]).encode(errors="surrogateescape")
    elif path is None or str(path) == "-":
        name = "standard input"
        content = read_whole(standard_input(), name, LARGEST)
    else:
        name, content = str(path), read_file(path)
    if not (settings["target"] or settings["model"]):
        settings["target"] = stated_languages(content, kind, name, named_encoding(settings["encoding"]))[1]
    ((result, written),) = Translator.load(**settings).translate_documents(
        {name: content},
        kind,
        {},
        lambda results, count: with_progress(results, "Translating", count),
        converted_to=converted_to,
    )
    output.write(_as_json(result, 0).encode() + b"\n" if settings["links"] else written)
    output.flush()
    yield from ((f"{name}, line {warning.line}", warning) for warning in result.warnings)


def _as_json(result: Translation, lines_before: int) -> str:
    record = asdict(result)
    for warning in record["warnings"]:
        warning["line"] += lines_before
    return json.dumps(record, ensure_ascii=False)


def _as_list(result: Translation, index: int) -> str:
    entries = [(each.text, each.score) for sentence in result.sentences for each in sentence.n_best]
    return "\n".join(f"{index} ||| {text} ||| {score:.6f}" for text, score in entries or [(result.text, 0)])
