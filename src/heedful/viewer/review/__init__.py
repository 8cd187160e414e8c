"""The review page: one file that needs no network."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path, PurePath
from string import Template
from typing import Any

from xxhash import xxh3_64_hexdigest

from heedful.core.languages import is_right_to_left

MOST_ROWS = 100_000
MOST_NOTICES = 200
SCRIPTS = ("checks.js", "tmx.js", "work.js", "row.js", "page.js")  # joined into one module


class ReviewPage:
    """A segment that is repeated is one row, as it will be one entry of the memory."""

    def __init__(self, name: str, job: Sequence[str], doubtful: float) -> None:
        """The browser keeps the reader's work under `job`, so it is still there when the page is written anew."""
        self._settings = {"name": name, "job": _digest(job), "doubtful": doubtful, "version": version("heedful")}
        self._rows: dict[str, dict[str, Any]] = {}
        self.notices: dict[str, None] = {}  # the warnings that belong to no row
        self.is_cut = False

    def add(self, file: str, row: Mapping[str, Any]) -> None:
        name = _digest([row["from"], row["to"], row["key"], row["source"]])
        if known := self._rows.get(name):
            known["repeats"] += 1
            known["room"] = min({known["room"], row["room"]} - {None}, default=None)
            known["warnings"] = list(dict.fromkeys([*known["warnings"], *row["warnings"]]))
            return
        matches = [[*match[:3], PurePath(match[3]).name] for match in row["matches"]]
        self._rows[name] = {**row, "id": name, "file": file, "repeats": 0, "matches": matches}
        if len(self._rows) >= 2 * MOST_ROWS:
            self._cut()

    def _cut(self) -> None:
        by_doubt = sorted(self._rows.values(), key=lambda row: (not row["warnings"], row["confidence"]))
        for row in by_doubt[MOST_ROWS:]:
            del self._rows[row["id"]]
            self.is_cut = True

    def render(self) -> str:
        self._cut()
        rows, notices = list(self._rows.values()), list(self.notices)
        if len(notices) > MOST_NOTICES:
            notices[MOST_NOTICES:] = [f"and {len(notices) - MOST_NOTICES:,} more"]
        if self.is_cut:
            notices.insert(0, f"Only the {MOST_ROWS:,} most doubtful segments are here.")
        languages = {row[side] for row in rows for side in ("from", "to")} - {""}
        directions = {code: "rtl" if is_right_to_left(code) else "ltr" for code in sorted(languages)}
        data = self._settings | {"directions": directions, "notices": notices, "rows": rows}
        html, style, *scripts = (
            Path(__file__).with_name(name).read_text("utf-8") for name in ("page.html", "page.css", *SCRIPTS)
        )
        # With no < in it, nothing in the user's text can end the script element that holds it.
        held = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        return Template(html).substitute(style=style, script="\n".join(scripts), data=held)


def _digest(value: object) -> str:
    return xxh3_64_hexdigest(json.dumps(value).encode())
