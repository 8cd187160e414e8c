"""Which inputs `translate` writes to which outputs: one errand for each file and target language."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from heedful.cli.terminal import STANDARD_STREAM, check_binary_output, check_output
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.files import extension_of, is_pipe
from heedful.core.languages import check_code
from heedful.formats.naming import check_json_output, conversion, input_format
from heedful.formats.registry import DEFAULT, EXTENSIONS, FORMATS, format_of, is_of_format

LANGUAGE = "{language}"

Outputs = dict[str | None, Path | None]  # by target


class Errand(NamedTuple):
    input: Path | None
    output: Path | None
    kind: str
    target: str | None
    converted_to: str = ""  # an extension
    typed: Sequence[str] = ()  # texts on the command line

    @property
    def reads_a_file(self) -> bool:
        """And not a stream, which can be read only once."""
        return self.input is not None and self.input != STANDARD_STREAM and self.input.is_file()


def targets_in(given: Sequence[str]) -> list[str | None]:
    targets = list(dict.fromkeys(code.strip() for each in given for code in each.split(",")))
    for target in targets:
        check_code(target)
    return [*targets] or [None]


def outputs_for(output: Path | None, targets: Sequence[str | None]) -> Outputs:
    if LANGUAGE not in str(output):
        if len(targets) > 1:
            raise UsageError(f"each of several targets needs its own output. Put {LANGUAGE} in -o: 'out.{LANGUAGE}.md'")
        return {targets[0]: output}
    if None in targets:
        raise UsageError(f"-o holds {LANGUAGE}, so name the languages with --to")
    return {target: Path(str(output).replace(LANGUAGE, target or "")) for target in targets}


def errands_for_one(
    typed: Sequence[str], path: Path | None, outputs: Outputs, named: str | None, settings: Mapping[str, Any]
) -> list[Errand]:
    """`named` is the format, if the user gave it."""
    if not typed:
        for output in outputs.values():
            check_output(output, path)
    kind = named or input_format(path, settings["source"])
    errands = []
    for target, output in outputs.items():
        if settings["links"]:
            check_json_output(output, target)
        converted_to = "" if settings["links"] else conversion(kind, path, output, target, is_named=bool(named))
        if FORMATS[kind].is_zip and not settings["links"]:
            check_binary_output(output)
        errands.append(Errand(path, output, kind, target, converted_to, typed))
    if len(errands) > 1 and not typed and (path is None or path == STANDARD_STREAM or is_pipe(path)):
        raise UsageError("a stream can be read only once, so it takes one target. Save it, and give the file to -i")
    return errands


def errands_for_folder(
    folder: Path, outputs: Outputs, kind: str | None, *, as_json: bool
) -> tuple[list[Errand], dict[Path, str]]:
    """Also gives the files that are left out, each with the reason."""
    roots = {target: _output_folder(folder, output) for target, output in outputs.items()}
    chosen, left_out = dict[Path, tuple[Path, str]](), dict[Path, str]()
    for path in _files_in(folder, {root.resolve() for root in roots.values()}):
        if not path.is_file():
            left_out[path] = "it is not a plain file"
        elif not (own_kind := _kind_of(path, kind)):
            left_out[path] = f"it is not a {kind} file" if kind else "its kind is not supported"
        elif (name := _output_name(path.relative_to(folder), own_kind, as_json)) in chosen:
            left_out[path] = f"its translation would replace that of {chosen[name][0]}"
        else:
            chosen[name] = path, own_kind
    if not chosen:
        raise HeedfulError(f"{folder} holds no file of a supported kind. If they are plain text, add --format lines")
    errands = [
        Errand(
            path,
            root / name,
            own_kind,
            target,
            "" if as_json else conversion(own_kind, path, name, None, is_named=True),
        )
        for target, root in roots.items()
        for name, (path, own_kind) in chosen.items()
    ]
    inputs = {os.path.realpath(path) for path, _ in chosen.values()}
    for errand in errands:
        if errand.output and os.path.realpath(errand.output) in inputs:
            raise UsageError(f"{errand.output} is both an input and an output. Write to another folder")
    return errands, left_out


def _output_folder(folder: Path, output: Path | None) -> Path:
    if output is None or output == STANDARD_STREAM or (output.exists() and not output.is_dir()):
        raise UsageError(f"{folder} is a folder, so -o must name a folder for its translations")
    if output.exists() and output.samefile(folder):
        raise UsageError(f"{output} is both the input and the output. Write to another folder")
    return output


def _files_in(folder: Path, outputs: set[Path]) -> Iterator[Path]:
    """Not hidden ones, such as git's and Word's locks, nor our own output. A link to a folder is not followed."""
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        if path != folder and (path.is_symlink() or not path.is_dir() or not os.access(path, os.R_OK | os.X_OK)):
            yield path
        elif path.resolve() not in outputs:
            waiting += sorted((each for each in path.iterdir() if not each.name.startswith((".", "~$"))), reverse=True)


def _kind_of(path: Path, asked: str | None) -> str | None:
    """Among many files, an unknown extension is more likely a program or a picture than lines of text."""
    if asked is None:
        own = EXTENSIONS.get(extension_of(path), "")
        return own if own and is_of_format(path, own) else None
    try:
        own = format_of(path)
    except HeedfulError:
        return None
    fits = own == asked or (own == DEFAULT and not FORMATS[asked].extensions)
    return asked if fits and is_of_format(path, asked) else None


def _output_name(path: Path, kind: str, as_json: bool) -> Path:
    row, extension = FORMATS[kind], extension_of(path)
    if as_json:
        return path.with_name(f"{path.name}.json")
    changed = row.output_extensions.get(extension) or (next(iter(row.conversions)) if row.is_only_read else None)
    return path.with_name(path.name[: path.name.lower().rindex(extension)] + changed) if changed else path
