"""Frozen dataclasses from JSON or TOML, with no unknown key and no value of the wrong type."""

import dataclasses
import math
import types
import typing
from typing import Any, Literal, TypeVar

from heedful.core.errors import UsageError

Record = TypeVar("Record")


def from_mapping(kind: type[Record], values: Any, section: str) -> Record:
    if not isinstance(values, dict):
        raise UsageError(f"{section} must be a table of settings")
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]
    names = [field.name for field in fields]
    if unknown := [key for key in values if key not in names]:
        raise UsageError(f"{section} has no setting {', '.join(unknown)}. It has {', '.join(names)}")
    required = [field.name for field in fields if field.default is field.default_factory]
    if missing := [name for name in required if name not in values]:
        raise UsageError(f"{section} lacks {', '.join(missing)}")
    record = kind(**values)
    check_types(record)
    return record


def check_types(record: Any) -> None:
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if not _fits(value, field.type):
            raise UsageError(f"{field.name} must be {_describe(field.type)}, not {value!r}")


def check_at_least(record: Any, least: int, *names: str) -> None:
    for name in names:
        value = getattr(record, name)
        if value is not None and value < least:
            raise UsageError(f"{name} must be at least {least}, not {value}")


def _fits(value: Any, kind: Any) -> bool:
    if typing.get_origin(kind) is Literal:
        return value in typing.get_args(kind)
    if typing.get_origin(kind) in (types.UnionType, typing.Union):
        return any(_fits(value, option) for option in typing.get_args(kind))
    if isinstance(value, bool):
        return kind is bool
    if kind is float:
        return isinstance(value, int | float) and math.isfinite(value)
    return isinstance(value, kind)


def _describe(kind: Any) -> str:
    if typing.get_origin(kind) is Literal:
        return " or ".join(map(str, typing.get_args(kind)))
    if options := typing.get_args(kind):
        return " or ".join(_describe(option) for option in options if option is not types.NoneType)
    return {int: "a whole number", float: "a number", bool: "true or false", str: "text", dict: "a table"}[kind]
