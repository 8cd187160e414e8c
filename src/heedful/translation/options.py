"""The settings of a call."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from heedful.decoding.protocol import SearchSettings

AUTO = "auto"  # as the source: each line's own language
FILE_OPTIONS = ["glossary", "memory"]  # each may name a file, or several, which no output may replace


class Options(TypedDict, total=False):
    """None, like leaving one out, means the default."""

    source: str | None
    target: str | None
    beam: int | None
    n_best: int | None
    length_penalty: float | None
    max_length: int | None
    format: str | None
    encoding: str | None  # of a file
    columns: str | Sequence[str | int] | None  # of a table: headers, letters or numbers
    glossary: Mapping[str, str] | str | os.PathLike[str] | None
    memory: Iterable[str | os.PathLike[str] | Sequence[str]] | str | os.PathLike[str] | None  # paths, or pairs
    links: bool | None
    exact: bool | None
    raw: bool | None


def given(options: Mapping[str, Any], kind: type = Options) -> dict[str, Any]:
    if unknown := [name for name in options if name not in kind.__annotations__]:
        raise TypeError(f"unknown option {unknown[0]!r}. The options are {', '.join(kind.__annotations__)}")
    return {name: value for name, value in options.items() if value is not None}


def files_named(options: Mapping[str, Any]) -> Iterator[tuple[Path, str]]:
    """Each with the name of its option."""
    for name in FILE_OPTIONS:
        value = options.get(name)
        for each in value if isinstance(value, list | tuple) else [value]:
            if name == "memory" and isinstance(each, str | os.PathLike):
                from heedful.translation.memory.files import files_in

                yield from ((file, name) for file in files_in(Path(each)))
            elif isinstance(each, str | os.PathLike):
                yield Path(each), name


def with_absolute_paths(options: Mapping[str, Any]) -> dict[str, Any]:
    """For a process with another working directory."""

    def absolute(value: Any) -> Any:
        return Path(value).absolute() if isinstance(value, str | os.PathLike) else value

    changed = dict(options)
    for name in filter(options.get, FILE_OPTIONS):
        value = options[name]
        changed[name] = list(map(absolute, value)) if isinstance(value, list | tuple) else absolute(value)
    return changed


def search_settings(stored: SearchSettings, chosen: dict[str, Any]) -> SearchSettings:
    changes = {name: chosen[name] for name in ("beam", "n_best", "length_penalty", "max_length") if name in chosen}
    if "beam" not in changes and isinstance(changes.get("n_best"), int):
        changes["beam"] = max(stored.beam, changes["n_best"])
    return replace(stored, **changes) if changes else stored
