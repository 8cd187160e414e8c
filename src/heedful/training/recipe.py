"""A run's settings: a TOML file, changed by --set."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.records import check_at_least, check_types, from_mapping
from heedful.core.spec import Spec
from heedful.decoding.protocol import SearchSettings
from heedful.formats.lines import read_lines

FORMAT_VERSION = 1
SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}
BUDGETS = ("minutes", "steps", "epochs")
SECTIONS: dict[str, Any] = {"model": Spec, "search": SearchSettings}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """docs/training.md explains each key. The defaults are the paper's."""

    minutes: float | None = None
    steps: int | None = None
    epochs: float | None = None
    seed: int = 1

    max_tokens: int = 256
    max_ratio: float = 3.0
    held_out: int = 1000

    batch_tokens: int | None = None
    pass_tokens: int | None = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    optimiser: Literal["adam", "muon"] = "adam"
    beta1: float = 0.9
    beta2: float = 0.98
    epsilon: float = 1e-9
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    schedule: Literal["paper", "budget"] = "paper"
    rate: float = 1.0
    warmup_steps: int = 4000
    label_smoothing: float = 0.1
    dropout_ramp_epochs: int = 0
    zero_outputs: bool = False

    validations: int = 5
    save_minutes: float = 2.0
    average_last: int = 1
    average_spacing: float = 0.015

    model: dict = field(default_factory=dict)  # type: ignore[type-arg]
    search: dict = field(default_factory=dict)  # type: ignore[type-arg]

    def __post_init__(self) -> None:
        check_types(self)
        check_at_least(self, 1, "steps", "max_ratio", "held_out", "batch_tokens", "pass_tokens", "validations")
        check_at_least(self, 1, "average_last")
        check_at_least(self, 2, "max_tokens")
        check_at_least(self, 0, "seed", "weight_decay", "clip_norm", "warmup_steps", "dropout_ramp_epochs")
        check_at_least(self, 0, "save_minutes")
        for name in ("minutes", "epochs", "rate", "epsilon", "average_spacing"):
            if getattr(self, name) is not None and getattr(self, name) <= 0:
                raise UsageError(f"{name} must be above 0")
        for name in ("beta1", "beta2", "label_smoothing"):
            if not 0 <= getattr(self, name) < 1:
                raise UsageError(f"{name} must be at least 0 and below 1")
        if not any(getattr(self, name) for name in BUDGETS):
            raise UsageError("the run has no end. Give --minutes or --steps")
        for name, kind in SECTIONS.items():
            from_mapping(kind, getattr(self, name), name)
        if "target_vocab_size" in self.model:
            raise UsageError("target_vocab_size cannot be set: both languages share one vocabulary")
        if not Spec(**self.model).translates or "max_source_length" in self.model:
            raise UsageError("a translator needs an encoder of tokens and a decoder, with one max_length")


def load_recipe(name: str, changes: Sequence[str] = (), **flags: Any) -> Recipe:
    """`changes` are KEY=VALUE. Flags that are not None come on top."""
    given = {key: value for key, value in flags.items() if value is not None}
    return from_mapping(Recipe, _merged(_read(name), parse_changes(changes) | given), "a recipe")


def parse_changes(changes: Sequence[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for change in changes:
        key, equals, text = (part.strip() for part in change.partition("="))
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not {change!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            value = text  # a word needs no quotes
        section, _, key = key.rpartition(".")
        section = section or next((s for s, kind in SECTIONS.items() if key in {f.name for f in fields(kind)}), "")
        values = _merged(values, {section: {key: value}} if section else {key: value}, replace_budget=False)
    return values


def _merged(old: dict[str, Any], new: dict[str, Any], *, replace_budget: bool = True) -> dict[str, Any]:
    if replace_budget and any(name in new for name in BUDGETS):
        old = {key: value for key, value in old.items() if key not in BUDGETS}
    sections = [name for name in SECTIONS if isinstance(old.get(name), dict) and isinstance(new.get(name), dict)]
    return old | new | {name: old[name] | new[name] for name in sections}


def _read(name: str) -> dict[str, Any]:
    path = SHIPPED.get(name, Path(name))
    if not path.is_file():
        raise UsageError(f"there is no recipe {name}. Name a TOML file, or one of {', '.join(SHIPPED)}")
    try:
        values = tomllib.loads("\n".join(read_lines(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HeedfulError(f"{path}: not valid TOML: {error}. Repair it") from None
    if (version := values.pop("format_version", 1)) != FORMAT_VERSION:
        raise HeedfulError(f"{path}: format_version is {version}, and this Heedful reads 1. Upgrade Heedful")
    if (parent := values.pop("extends", None)) is not None:
        if not isinstance(parent, str) or parent not in SHIPPED:
            raise UsageError(f"{path}: extends must be one of {', '.join(SHIPPED)}")
        values = _merged(_read(parent), values)
    try:
        from_mapping(Recipe, {"steps": 1} | values, "a recipe")
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return values
