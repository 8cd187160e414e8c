"""heedful.saved: what people wrote, and a translation has no place for now. Nothing in it is ever written twice."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from heedful.core.errors import HeedfulError
from heedful.core.files import atomic_write
from heedful.project.config import FORMAT_VERSION, SAVED, Config, read_toml
from heedful.project.lock import digest, quoted
from heedful.text.bitext import Unit


class Wording(NamedTuple):
    translation: str
    source: str = ""  # only where a person vouched for the pair, which is then memory for later runs
    key: str = ""


def save_wordings(config: Config, name: str, language: str, wordings: Sequence[Wording]) -> str:
    """Gives the name of the new file."""
    lines = [f"format_version = {FORMAT_VERSION}", f"file = {quoted(name)}", f"language = {quoted(language)}"]
    for wording in wordings:
        fields = {"key": wording.key, "source": wording.source, "translation": wording.translation}
        lines += ["", "[[wordings]]", *(f"{field} = {quoted(text)}" for field, text in fields.items() if text)]
    return _save(config, name, "\n".join([*lines, ""]).encode(), "toml")


def save_file(config: Config, name: str, content: bytes) -> str:
    """One that is no text keeps its extension, so that it opens."""
    return _save(config, name, content, "old" + (PurePosixPath(name).suffix if b"\0" in content else ""))


def draft_name(name: str, mark: str) -> str:
    """It keeps its extension, so that it opens."""
    return f"{SAVED}/{name}.{mark}.new{PurePosixPath(name).suffix}"


def _save(config: Config, name: str, content: bytes, extension: str) -> str:
    saved = f"{SAVED}/{name}.{digest(content)}.{extension}"
    write_file(config.inside(saved), content)
    return saved


def check_writable(config: Config, name: str) -> None:
    """Before anything is written, so that one such file does not stop the others halfway."""
    path = config.inside(name)
    folder = next(each for each in path.parents if each.exists())
    if not folder.is_dir():
        raise HeedfulError(f"{name} cannot be written, since {folder.name} is a file. Check the target's path")
    if not os.access(folder, os.W_OK) or (
        path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))
    ):
        raise HeedfulError(f"{name} is read-only, or its folder is. Make it writable")


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(content)


def saved_units(config: Config, language: str) -> Iterator[Unit]:
    for path in sorted(config.inside(SAVED).rglob("*.toml")):
        values = read_toml(config.inside(str(path)))
        wordings = values.get("wordings", []) if values.get("language") == language else []
        for each in wordings if isinstance(wordings, list) else [None]:
            if not isinstance(each, dict) or not all(isinstance(text, str) for text in each.values()):
                raise HeedfulError(f"{path}: each of its wordings must be a table of texts. Repair or remove the file")
            if each.get("source") and each.get("translation"):
                yield Unit(each["source"], each["translation"], each.get("key", ""))
