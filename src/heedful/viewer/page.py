"""The interactive page: one file that needs no network."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from string import Template

import numpy as np

from heedful.errors import HeedfulError, UsageError
from heedful.viewer.maps import Map

MOST_TOKENS = 400  # on either side
MOST_WEIGHTS = 50_000_000
VIEWS = ("lines", "heatmap", "overview")


def render(
    source: str,
    target: str,
    maps: Mapping[str, Map],
    kind: str,
    layer: int,
    head: int | None,
    view: str = "lines",
    pieces: bool = False,
) -> str:
    if view not in VIEWS:
        raise UsageError(f"view must be {', '.join(VIEWS)}, not {view!r}")
    tokens, weights = max(maps["cross"].weights.shape[2:]), sum(each.weights.size for each in maps.values())
    if tokens > MOST_TOKENS or weights > MOST_WEIGHTS:
        raise HeedfulError(
            f"this text has {tokens} tokens and {weights:,} weights, and a page holds {MOST_TOKENS} tokens a side and "
            f"{MOST_WEIGHTS:,} weights. Inspect a shorter text"
        )
    data = {
        "source": source,
        "target": target,
        "opening": {"kind": kind, "layer": layer, "head": head, "view": view, "unit": "pieces" if pieces else "words"},
        "maps": {
            name: {"queries": asdict(m.queries), "keys": asdict(m.keys), "roles": m.roles(), "weights": _packed(m)}
            for name, m in maps.items()
        },
    }
    html, style, script = (Path(__file__).with_name(f"page.{x}").read_text("utf-8") for x in ("html", "css", "js"))
    # With no < in it, nothing in the user's text can end the script element that holds it.
    return Template(html).substitute(style=style, script=script, data=json.dumps(data).replace("<", "\\u003c"))


def _packed(chosen: Map) -> str:
    """A byte for each weight's square root, which keeps small weights apart."""
    levels = np.rint(np.sqrt(chosen.weights) * 255).astype(np.uint8)
    return base64.b64encode(zlib.compress(levels.tobytes(), 3)).decode()
