"""Matches stored tensors with the weights that a spec needs, through a family's table of names."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.checkpoints.checkpoint import Weights
from heedful.core.errors import HeedfulError
from heedful.core.spec import Spec, weight_shapes


class Table(NamedTuple):
    """From the start of our name to the start of theirs. `{n}` is a layer, and `{stack}` encoder or decoder."""

    names: Mapping[str, str]

    def theirs(self, ours: str) -> str:
        for pattern, foreign in self.names.items():
            expression = re.escape(pattern).replace(r"\{n\}", r"(?P<n>\d+)").replace(r"\{stack\}", r"(?P<stack>\w+)")
            if match := re.match(expression + r"(?=\.|$)", ours):
                return foreign.format(**match.groupdict()) + ours[match.end() :]
        raise KeyError(ours)


def each_layer(stack: str, their_layers: str, names: Mapping[str, str]) -> dict[str, str]:
    return {f"{stack}.layers.{{n}}.{ours}": f"{their_layers}.{{n}}.{theirs}" for ours, theirs in names.items()}


def with_prefix(tensors: Weights, prefix: str, but: tuple[str, ...]) -> Weights:
    """A model that was saved without its output layer lacks the prefix."""
    return {name if name.startswith((prefix, *but)) else prefix + name: tensor for name, tensor in tensors.items()}


def change(tensors: Weights, name: str, into: Callable[[NDArray[Any]], NDArray[Any]]) -> None:
    """Brings a tensor into our layout. One that is missing or misshapen is left for `match_weights` to report."""
    with suppress(LookupError, ValueError, TypeError):
        tensors[name] = into(tensors[name])


def settle_output(spec: Spec, tensors: Weights, table: Table, tied: bool) -> Spec:
    """`settle_sharing` for a model with one embedding. A redundant copy is taken out of `tensors`."""
    embedding, output = table.theirs("embedding.weight"), table.theirs("output.weight")
    if output not in tensors:
        return replace(spec, tie_output=tied)
    if tied:
        tensors.setdefault(embedding, tensors[output])
    if embedding in tensors and np.array_equal(tensors[embedding], tensors[output]):
        del tensors[output]
    return replace(spec, tie_output=output not in tensors)


def settle_sharing(spec: Spec, tensors: Weights, table: Table, shared: str, tied: bool) -> tuple[Spec, Weights]:
    """Finds which of the two embeddings and the output are one matrix. The tensors outrank the config's claim."""
    source, target, output = (table.theirs(f"{name}.weight") for name in ("embedding", "target_embedding", "output"))
    tensors = dict(tensors)
    stand_ins = {
        source: [] if spec.target_vocab_size else [shared, target, *([output] if tied else [])],
        target: [*([] if spec.target_vocab_size else [shared, source]), *([output] if tied else [])],
        output: [target] if tied else [],
    }
    for name, others in stand_ins.items():  # files keep only one name of a shared matrix, and not always the same
        if stored := [other for other in [name, *others] if other in tensors]:
            tensors[name] = tensors[stored[0]]
    tensors.pop(shared, None)

    def same(first: str, second: str, claimed: bool) -> bool:
        if first not in tensors or second not in tensors:
            return claimed
        return tensors[first] is tensors[second] or np.array_equal(tensors[first], tensors[second])

    tie_output = same(target, output, tied)
    share = same(source, target, not spec.target_vocab_size) and spec.output_size == spec.vocab_size
    for name, redundant in [(output, tie_output), (target, share)]:
        if redundant:
            tensors.pop(name, None)
    return replace(spec, tie_output=tie_output, target_vocab_size=None if share else spec.output_size), tensors


def under_their_names(spec: Spec, weights: Weights, table: Table, shared: str) -> Weights:
    """The way back through `settle_sharing` and `match_weights`."""
    tensors = {table.theirs(name): weight for name, weight in weights.items()}
    source, target = (table.theirs(f"{name}.weight") for name in ("embedding", "target_embedding"))
    if not spec.target_vocab_size:
        tensors[shared] = tensors.pop(source)
        if not spec.tie_output:  # transformers then ties nothing, and wants the matrix under each name
            tensors[source] = tensors[target] = tensors[shared]
    return tensors


def match_weights(
    folder: Path,
    spec: Spec,
    tensors: Weights,
    stored_name: Callable[[str], str] = str,
    ignored: Iterable[str] = (),
    settings: str = "config.json",
) -> Weights:
    """Every fault is reported at once. A tensor that nothing uses is one: it stands for maths that we would skip."""
    shapes = weight_shapes(spec)
    names = {stored_name(name): name for name in shapes}
    fitting = [name for name in names if name in tensors and tensors[name].shape == shapes[names[name]]]
    faults = {
        "missing": [name for name in names if name not in tensors],
        "misshapen": [
            f"{name} is {list(tensors[name].shape)}, not {list(shapes[ours])}"
            for name, ours in names.items()
            if name in tensors and name not in fitting
        ],
        "unexpected": sorted(tensors.keys() - names.keys() - set(ignored)),
        "not floats": [name for name in fitting if tensors[name].dtype.kind in "iub"],
        "not finite": [name for name in fitting if not np.isfinite(tensors[name]).all()],
    }
    if found := "; ".join(f"{fault}: {', '.join(where)}" for fault, where in faults.items() if where):
        raise HeedfulError(f"{folder}: the weights do not fit {settings} ({found}). Download or save the model again")
    return {ours: tensors[name] for name, ours in names.items()}
