"""What the names of an input and its output say about their formats."""

from collections.abc import Iterable
from pathlib import Path

from heedful.core.errors import UsageError
from heedful.core.files import extension_of
from heedful.formats.registry import DEFAULT, EXTENSIONS, FORMATS, format_named, format_of
from heedful.formats.unsupported import UNSUPPORTED

PLAIN = (DEFAULT, "text")
JSON_EXTENSIONS = (".json", ".jsonl", ".ndjson", ".txt")


def _claim(path: Path | None, language: str | None) -> str:
    """The extension, if it stands for a format. Those of out, train.de and a Tsonga train.ts do not."""
    extension = extension_of(path) if path else ""
    is_known = extension in EXTENSIONS or extension in UNSUPPORTED
    return extension if is_known and extension != f".{language}".lower() else ""


def input_format(path: Path | None, source: str | None) -> str:
    return format_of(path) if path and _claim(path, source) else DEFAULT


def conversion(kind: str, path: Path | None, output: Path | None, target: str | None, *, is_named: bool) -> str:
    """The extension to convert to, or "". `is_named` says that the user gave the format."""
    row, wanted, own = format_named(kind), _claim(output, target), _claim(path, None)
    if wanted in row.conversions:
        return wanted
    fitting = [] if row.is_only_read else [*(row.extensions or format_named(DEFAULT).extensions)]
    if row.is_zip and own in fitting:  # the file itself says whether it is a template or has macros
        fitting = [own]
    if not wanted or wanted in fitting or (wanted == own and not row.is_only_read):
        return ""
    if kind in PLAIN and is_named and not own:  # nothing says that the input is not what the output's name claims
        return ""
    cure = f"End its name in {' or '.join([*fitting, *row.conversions])}"
    if not own and not is_named:
        cure += ", or give the input's format"
    raise UsageError(f"{output}: {kind} cannot be converted to {wanted}. {cure}")


def check_columns(kinds: Iterable[str], columns: object) -> None:
    if columns is not None and not any(format_named(kind).has_columns for kind in kinds):
        tables = ", ".join(name for name, row in FORMATS.items() if row.has_columns)
        raise UsageError(f"only a table has columns. Leave them out, or give one of the formats {tables}")


def check_json_output(output: Path | None, target: str | None) -> None:
    if (wanted := _claim(output, target)) and wanted not in JSON_EXTENSIONS:
        raise UsageError(f"{output}: --json writes JSON, not {wanted}. End its name in .json or .jsonl")
