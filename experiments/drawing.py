"""Tables and plots in one style."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

Runs = Mapping[str, Mapping[str, Any]]  # as a results file holds them

COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"  # Okabe and Ito's, which the colour-blind tell apart
MARKERS = "os^Dv"


@dataclass
class Exhibits:
    """Each by the name that the manual knows it by."""

    tables: dict[str, str] = field(default_factory=dict)
    plots: dict[str, Figure] = field(default_factory=dict)


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in [head, *rows]]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def panels(rows: int, columns: int, height: float = 3.3, **shared: bool | str) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8.4, height * rows), layout="constrained")
    each = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for axes in each:
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
    return figure, each


def style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 4.5}


def logarithmic_x(axes: Axes, ticks: Sequence[int]) -> None:
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.0f}"))


def legend_above(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False, columnspacing=1.2)
