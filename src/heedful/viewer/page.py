"""The interactive page: one file that needs no network."""

import base64
import json
import zlib
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from heedful.core.errors import HeedfulError, UsageError
from heedful.viewer.maps import Axis, Map
from heedful.viewer.media import Picture, Sound
from heedful.viewer.roles import roles

MOST_TOKENS = 400  # on either side
MOST_WEIGHTS = 50_000_000
VIEWS = {"lines": "Lines", "heatmap": "Heat map", "overview": "All heads"}
PICTURE_VIEWS = {"heatmap": "Patches", "overview": "All heads"}
SCRIPTS = ("parts.js", "media.js", "views.js", "page.js")  # joined into one module


def render(
    source: str,
    target: str,
    maps: Mapping[str, Map],
    kind: str,
    layer: int | None,
    head: int | None,
    view: str | None = None,
    pieces: bool = False,
) -> str:
    medium = next(iter(maps.values())).keys.medium
    views = PICTURE_VIEWS if isinstance(medium, Picture) else VIEWS
    if layer is None:  # a class token looks everywhere at first, and its last look decides the class
        layer = len(maps[kind].weights) - 1 if isinstance(medium, Picture) else 0
    if view is None:
        view = "heatmap" if maps[kind].keys.medium else "lines"
    if view not in views:
        raise UsageError(f"view must be {' or '.join(views)}, not {view!r}")
    _check_size(maps, isinstance(medium, Picture))
    data = {
        "title": source or target,
        "subtitle": target if source else "",
        "medium": _medium(medium),
        "views": views,
        "opening": {"kind": kind, "layer": layer, "head": head, "view": view, "unit": "pieces" if pieces else "words"},
        "maps": {
            name: {"queries": _axis(m.queries), "keys": _axis(m.keys), "roles": roles(m), "weights": _packed(m)}
            for name, m in maps.items()
        },
    }
    html, style, *scripts = (
        Path(__file__).with_name(x).read_text("utf-8") for x in ("page.html", "page.css", *SCRIPTS)
    )
    script = "\n".join(scripts)
    # With no < in it, nothing in the user's text can end the script element that holds it.
    return Template(html).substitute(style=style, script=script, data=json.dumps(data).replace("<", "\\u003c"))


def _check_size(maps: Mapping[str, Map], is_picture: bool) -> None:
    tokens = max(max(each.weights.shape[2:]) for each in maps.values())
    weights = sum(each.weights.size for each in maps.values())
    if is_picture and weights > MOST_WEIGHTS:
        raise HeedfulError(f"this picture has {weights:,} weights, and a page holds {MOST_WEIGHTS:,}. Write a figure")
    if not is_picture and (tokens > MOST_TOKENS or weights > MOST_WEIGHTS):
        raise HeedfulError(
            f"this text has {tokens} tokens and {weights:,} weights, and a page holds {MOST_TOKENS} tokens a side and "
            f"{MOST_WEIGHTS:,} weights. Inspect a shorter text"
        )


def _axis(axis: Axis) -> dict[str, Any]:
    return vars(axis) | {"medium": axis.medium and type(axis.medium).__name__.lower()}


def _medium(medium: Picture | Sound | None) -> dict[str, Any] | None:
    if isinstance(medium, Sound):
        return {"seconds": medium.seconds, "padded": medium.padded, "loudness": np.rint(medium.loudness * 100).tolist()}
    if isinstance(medium, Picture):
        from PIL import Image

        Image.fromarray(medium.pixels).save(file := BytesIO(), "JPEG", quality=85)
        url = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        return {"url": url, "grid": medium.grid, "aspect": medium.pixels.shape[1] / medium.pixels.shape[0]}
    return None


def _packed(chosen: Map) -> str:
    """A byte for each weight's square root, which keeps small weights apart."""
    levels = np.rint(np.sqrt(chosen.weights) * 255).astype(np.uint8)
    return base64.b64encode(zlib.compress(levels.tobytes(), 3)).decode()
