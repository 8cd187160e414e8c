"""The interactive page: one file that needs no network."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

from heedful.core.errors import HeedfulError, UsageError
from heedful.viewer.maps import Axis, Map
from heedful.viewer.media import Picture, Sound
from heedful.viewer.opening import opening
from heedful.viewer.roles import roles

MOST_TOKENS = 400  # on either side
MOST_WEIGHTS = 50_000_000
VIEWS = {"lines": "Lines", "heatmap": "Heat map", "overview": "All heads"}
PICTURE_VIEWS = {"heatmap": "Patches", "overview": "All heads"}
SCRIPTS = ("state.js", "weights.js", "parts.js", "media.js", "views.js", "notes.js", "page.js")  # joined into a module


class Shown(NamedTuple):
    """A sentence, a picture or a sound."""

    source: str
    target: str
    maps: Mapping[str, Map]


def render(
    shown: Sequence[Shown],
    model: str,
    kind: str,
    layer: int | None,
    head: int | None,
    view: str | None = None,
    pieces: bool = False,
) -> str:
    maps = max(shown, key=lambda each: len(each.source)).maps  # the longest sentence tells most about the heads
    medium = next(iter(maps.values())).keys.medium
    views = PICTURE_VIEWS if isinstance(medium, Picture) else VIEWS
    if view is None:
        view = "heatmap" if maps[kind].keys.medium else "lines"
    if view not in views:
        raise UsageError(f"view must be {' or '.join(views)}, not {view!r}")
    _check_size([each for one in shown for each in one.maps.values()], isinstance(medium, Picture))
    places = {name: opening(each, layer, head) if name == kind else opening(each) for name, each in maps.items()}
    data = {
        "model": Path(model).resolve().name if model and Path(model).is_dir() else model,  # pages are passed on
        "medium": _medium(medium),
        "views": views,
        "opening": {"kind": kind, "view": view, "unit": "pieces" if pieces else "words"},
        "places": {name: {"layer": layer, "head": head} for name, (layer, head) in places.items()},
        "sentences": list(map(_sentence, shown)),
    }
    html, style, *scripts = (
        Path(__file__).with_name(x).read_text("utf-8") for x in ("page.html", "page.css", *SCRIPTS)
    )
    script = "\n".join(scripts)
    # With no < in it, nothing in the user's text can end the script element that holds it.
    return Template(html).substitute(style=style, script=script, data=json.dumps(data).replace("<", "\\u003c"))


def _check_size(maps: Sequence[Map], is_picture: bool) -> None:
    tokens = max(max(each.weights.shape[2:]) for each in maps)
    weights = sum(each.weights.size for each in maps)
    if is_picture and weights > MOST_WEIGHTS:
        raise HeedfulError(f"this picture has {weights:,} weights, and a page holds {MOST_WEIGHTS:,}. Write a figure")
    if not is_picture and (tokens > MOST_TOKENS or weights > MOST_WEIGHTS):
        raise HeedfulError(
            f"this text has {tokens} tokens and {weights:,} weights, and a page holds {MOST_TOKENS} tokens a side and "
            f"{MOST_WEIGHTS:,} weights. Inspect a shorter text"
        )


def _sentence(shown: Shown) -> dict[str, Any]:
    return {
        "title": shown.source or shown.target,
        "subtitle": shown.target if shown.source else "",
        "maps": {
            name: {"queries": _axis(m.queries), "keys": _axis(m.keys), "roles": roles(m), "weights": _packed(m)}
            for name, m in shown.maps.items()
        },
    }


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
