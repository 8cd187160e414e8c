"""Still pictures, for a paper or a slide."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, PowerNorm, to_rgb
from matplotlib.figure import Figure

from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, UsageError
from heedful.viewer.maps import Map
from heedful.viewer.media import Picture, Sound, glow_range

MOST_LABELS = 120  # on either side: more could not be read
INK = "#005aaa"
GLOW = "#ffc400"  # over a picture, as on the page
INCHES_A_LABEL = 0.23
TITLES = {"encoder": "Encoder self-attention", "decoder": "Decoder self-attention", "cross": "Cross-attention"}


def draw(chosen: Map, layer: int | None, head: int | None, view: str | None = None, pieces: bool = False) -> Figure:
    medium = chosen.keys.medium
    views = ("heatmap",) if isinstance(medium, Picture) else ("heatmap", "lines")
    if view is not None and view not in views:
        raise UsageError(f"this figure's view must be {' or '.join(views)}, not {view!r}")
    layers, heads = (slice(None) if n is None else slice(n, n + 1) for n in (layer, head))
    mean = replace(chosen, weights=chosen.weights[layers, heads].mean((0, 1)))
    weights, title = mean.weights if pieces else mean.by_words(), TITLES[chosen.kind]
    queries, keys = (_labels(axis.pieces if pieces else axis.words) for axis in (chosen.queries, chosen.keys))
    if isinstance(medium, Picture):
        figure, title = _patches(weights[0], medium), "Where the class token looks"
    elif (count := max(len(queries), len(keys))) > MOST_LABELS:
        raise HeedfulError(f"this figure needs {count} labels, and can have {MOST_LABELS}. Write a page, or less text")
    elif view == "lines":
        figure = _lines(weights, queries, keys)
    elif medium:
        figure = _timeline(weights, None if chosen.queries.medium else queries, medium)
    else:
        figure = _heatmap(weights, queries, keys)
    where = (f"mean of {name}s" if n is None else f"{name} {n}" for name, n in [("layer", layer), ("head", head)])
    figure.axes[0].set_title(", ".join([title, *where]), fontsize=10)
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
    _colour_bar(figure, cells)
    return figure


def _colour_bar(figure: Figure, cells: ScalarMappable, extend: str = "neither") -> None:
    width = figure.get_figwidth()
    place = figure.add_axes((1 + 0.12 / width, 0, 0.1 / width, 1))
    bar = figure.colorbar(cells, cax=place, label="attention weight", extend=extend)
    bar.ax.tick_params(labelsize=8)


def _patches(weights: Floats, picture: Picture) -> Figure:
    """The picture is grey and dim, so that none of its own colours is taken for attention."""
    height, width = picture.pixels.shape[:2]
    figure = Figure(figsize=(width / 110, height / 110))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(picture.pixels.mean(-1), cmap="gray", vmin=0, vmax=255 / 0.7, extent=(0, 1, 0, 1), aspect="auto")
    glow = LinearSegmentedColormap.from_list("glow", [(GLOW, 0), (GLOW, 0.85)])
    patches = weights[1:].reshape(picture.grid, picture.grid)
    scale = Normalize(*glow_range(patches))
    cells = axes.imshow(patches, cmap=glow, norm=scale, extent=(0, 1, 0, 1), aspect="auto", interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.set_xlabel(f"The class token keeps {weights[0]:.0%} for itself", fontsize=9)
    _colour_bar(figure, cells, "max")
    figure.axes[-1].set_facecolor("0.3")
    return figure


def _timeline(weights: Floats, words: Sequence[str] | None, sound: Sound) -> Figure:
    """Words against time, or without words, time against time."""
    seconds, stretches = sound.seconds, len(sound.edges) - 1
    end = seconds[-1]
    edges = [*seconds, end * 1.04] if sound.padded else seconds
    height = INCHES_A_LABEL * max(len(words), 8) if words else 6
    figure = Figure(figsize=(7, height))
    axes = figure.add_axes((0, 0, 1, 1))
    # The padding is many stretches long, so its weight does not set the scale.
    scale = PowerNorm(0.5, 0, float(weights[: None if words else stretches, :stretches].max()) or 1)
    rows = np.array(range(len(words) + 1) if words else edges)
    cells = axes.pcolormesh(edges, rows, weights, cmap="Blues", norm=scale, edgecolors="face", linewidth=0.2)
    axes.invert_yaxis()
    if words:
        axes.set_yticks(rows[:-1] + 0.5, words)
    else:
        axes.set_yticks([tick for tick in axes.get_yticks() if 0 <= tick <= end])
        axes.set_ylabel("seconds", fontsize=9)
    axes.tick_params(length=0, labelsize=9, labelbottom=False)
    below = figure.add_axes((0, -0.6 / height, 1, 0.55 / height), sharex=axes)
    below.fill_between(np.linspace(0, end, len(sound.loudness)), sound.loudness, color="0.55", linewidth=0)
    below.set(ylim=(0, 1), yticks=[], xticks=[tick for tick in below.get_xticks() if 0 <= tick <= end])
    below.set_xlabel("seconds", fontsize=9)
    below.set_ylabel("loudness", fontsize=9, rotation=0, ha="right", va="center")
    below.tick_params(labelsize=9)
    below.spines[["top", "left", "right"]].set_visible(False)
    if sound.padded:
        axes.axvline(end, color="black", linewidth=0.8)
        below.text(end * 1.02, 1, "padding", rotation=90, ha="center", va="top", fontsize=8)
    _colour_bar(figure, cells, "max" if sound.padded else "neither")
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
