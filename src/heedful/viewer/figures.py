"""Still pictures, for a paper or a slide."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from heedful.decoding import Floats
from heedful.errors import HeedfulError, UsageError
from heedful.viewer.maps import Map

MOST_LABELS = 120  # on either side: more could not be read
INK = "#005aaa"
INCHES_A_LABEL = 0.23
TITLES = {"encoder": "Encoder self-attention", "decoder": "Decoder self-attention", "cross": "Cross-attention"}


def draw(
    chosen: Map, kind: str, layer: int | None, head: int | None, view: str = "heatmap", pieces: bool = False
) -> Figure:
    if view not in ("heatmap", "lines"):
        raise UsageError(f"a figure's view must be heatmap or lines, not {view!r}")
    queries, keys = (_labels(axis.pieces if pieces else axis.words) for axis in (chosen.queries, chosen.keys))
    if (count := max(len(queries), len(keys))) > MOST_LABELS:
        raise HeedfulError(f"this figure needs {count} labels, and can have {MOST_LABELS}. Write a page, or less text")
    layers, heads = (slice(None) if n is None else slice(n, n + 1) for n in (layer, head))
    weights = (chosen.weights if pieces else chosen.by_words())[layers, heads].mean((0, 1))
    figure = _heatmap(weights, queries, keys) if view == "heatmap" else _lines(weights, queries, keys)
    where = (f"mean of {name}s" if n is None else f"{name} {n}" for name, n in [("layer", layer), ("head", head)])
    figure.axes[0].set_title(", ".join([TITLES[kind], *where]), fontsize=10)
    return figure


def _labels(texts: Sequence[str]) -> list[str]:
    """SentencePiece's mark for a space is in few fonts, and matplotlib reads $...$ as a formula."""
    return [(text if len(text) <= 32 else text[:31] + "…").replace("▁", "_").replace("$", r"\$") for text in texts]


def _heatmap(weights: Floats, queries: Sequence[str], keys: Sequence[str]) -> Figure:
    width, height = (INCHES_A_LABEL * max(len(labels), 8) for labels in (keys, queries))
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1))
    cells = axes.pcolormesh(weights, cmap="Blues", vmin=0, vmax=1, edgecolors="face", linewidth=0.2)
    axes.set_xticks(np.arange(len(keys)) + 0.5, keys, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(queries)) + 0.5, queries)
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=9)
    bar = figure.colorbar(cells, cax=figure.add_axes((1 + 0.12 / width, 0, 0.1 / width, 1)), label="attention weight")
    bar.ax.tick_params(labelsize=8)
    return figure


def _lines(weights: Floats, queries: Sequence[str], keys: Sequence[str]) -> Figure:
    rows = max(len(queries), len(keys))
    figure = Figure(figsize=(2.4, INCHES_A_LABEL * rows))
    axes = figure.add_axes((0, 0, 1, 1))
    pairs = np.argwhere(weights >= 0.01).tolist()
    colours = [(*to_rgb(INK), min(1.0, float(weights[query, key]))) for query, key in pairs]
    axes.add_collection(
        LineCollection([[(0, query), (1, key)] for query, key in pairs], colors=colours, linewidths=1.8)
    )
    for x, labels, side in [(-0.03, queries, "right"), (1.03, keys, "left")]:
        for row, label in enumerate(labels):
            axes.text(x, row, label, ha=side, va="center", fontsize=9)
    axes.set(xlim=(0, 1), ylim=(rows - 0.5, -0.5))
    axes.set_axis_off()
    return figure
