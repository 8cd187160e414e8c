"""heedful.toml."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import check_code, plain
from heedful.core.records import from_mapping

FORMAT_VERSION = 1
SAVED = "heedful.saved"  # the folder for what people wrote and a file no longer has room for


@dataclass(frozen=True)
class Rule:
    source: str
    target: str
    skip: Sequence[str] = ()


@dataclass(frozen=True)
class Config:
    path: Path
    source: str
    targets: Sequence[str]
    rules: Sequence[Rule]
    glossary: str | None = None
    memory: Sequence[str] = ()
    models: Mapping[str, str] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        return self.path.parent

    @property
    def lock_name(self) -> str:
        return f"{self.path.stem}.lock"

    def inside(self, name: str) -> Path:
        """The real place of one of the project's files."""
        root = self.root.resolve()
        try:
            place = (root / name).resolve()
        except (RuntimeError, ValueError):
            raise self.error(f"{name!r} is a loop of links, or no path. Repair it") from None
        if not place.is_relative_to(root) or ".git" in map(str.lower, place.relative_to(root).parts):
            raise self.error(f"{name} leads outside the project. Keep each path within {root}, and out of .git")
        return place

    def error(self, message: str) -> HeedfulError:
        return HeedfulError(f"{self.path}: {message}")


@dataclass(frozen=True)
class _Top:
    format_version: int
    source: str
    targets: object
    files: object
    glossary: str | None = None
    memory: object = ()
    models: dict = field(default_factory=dict)  # type: ignore[type-arg]


@dataclass(frozen=True)
class _Files:
    source: str
    target: str
    skip: object = ()


def read_config(path: Path) -> Config:
    if not path.exists():
        raise HeedfulError(f"there is no {path}. To write one, run: heedful sync --init")
    values = read_toml(path)
    try:
        return _checked(path, from_mapping(_Top, values, "the file"))
    except UsageError as error:
        raise HeedfulError(f"{path}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise HeedfulError(f"{path}: not valid UTF-8. Save the file as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HeedfulError(f"{path}: not valid TOML: {error}. Repair it") from None
    check_version(str(path), values.get("format_version"))
    return values


def check_version(name: str, version: object) -> None:
    if version is None:
        raise HeedfulError(f"{name} has no format_version. Begin it with: format_version = {FORMAT_VERSION}")
    if not isinstance(version, int):
        raise HeedfulError(f"{name} has format_version {version!r}. Write it as: format_version = {FORMAT_VERSION}")
    if version != FORMAT_VERSION:
        raise HeedfulError(f"{name} has format_version {version!r}, and this Heedful reads {FORMAT_VERSION}. Update it")


def _checked(path: Path, top: _Top) -> Config:
    targets = [check_code(code) for code in _texts(top.targets, "targets")]
    if not targets:
        raise UsageError('targets is empty. Name the languages to translate into, as in targets = ["de", "pt-BR"]')
    codes = [plain(code) for code in [check_code(top.source), *targets]]
    if repeated := next((code for code in codes if codes.count(code) > 1), None):
        raise UsageError(f"{repeated} stands twice among source and targets. Remove one")
    if isinstance(top.files, dict):
        raise UsageError("[files] needs two pairs of brackets: [[files]]")
    if not isinstance(top.files, list) or not top.files:
        raise UsageError("it names no files. Add a [[files]] table with a source and a target")
    for table in [*top.files, top.models]:
        if isinstance(table, dict) and (lost := [name for name in ("glossary", "memory", "targets") if name in table]):
            raise UsageError(f"{lost[0]} stands under a table, which makes it that table's. Move it above the first")
    tables = [from_mapping(_Files, each, f"[[files]] number {number}") for number, each in enumerate(top.files, 1)]
    rules = [Rule(each.source, each.target, _texts(each.skip, "skip")) for each in tables]
    for language, model in top.models.items():
        if plain(language) not in codes[1:] or not isinstance(model, str):
            raise UsageError(f'[models] has {language} = {model!r}. Give one of the targets a model: de = "a folder"')
    models = {plain(language): model for language, model in top.models.items()}
    return Config(path, top.source, targets, rules, top.glossary, _texts(top.memory, "memory"), models)


def _texts(value: object, name: str) -> list[str]:
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        raise UsageError(f'{name} must be a list of texts, as in {name} = ["…"], not {value!r}')
    return list(value)
