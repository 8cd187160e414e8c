"""One sentence's attention, and the ways to look at it."""

import html
import os
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.decoding import Floats
from heedful.errors import HeedfulError, UsageError, require_extra
from heedful.files import atomic_write
from heedful.results import Token
from heedful.viewer.maps import Axis, Map

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("encoder", "decoder", "cross")
EXTENSIONS = (".html", ".png", ".svg", ".pdf")


def check_extension(path: Path) -> None:
    if path.suffix.lower() not in EXTENSIONS:
        raise UsageError(f"{path}: the name must end in {', '.join(EXTENSIONS)}")
    if path.suffix.lower() != ".html":
        require_extra("figures", "A figure", "matplotlib")


@dataclass(frozen=True, eq=False)
class Attention:
    """Each array is [layers, heads, queries, keys], and each of its rows sums to 1."""

    source: str
    target: str
    source_tokens: list[Token] = field(repr=False)
    target_tokens: list[Token] = field(repr=False)  # the decoder's input: the start token, then the translation
    encoder: Floats = field(repr=False)
    decoder: Floats = field(repr=False)
    cross: Floats = field(repr=False)

    def _maps(self) -> dict[str, Map]:
        source, read = Axis.of(self.source, self.source_tokens), Axis.of(self.target, self.target_tokens)
        # While it reads one token, the decoder looks at the source to write the next.
        end = Token(self.source_tokens[-1].piece, len(self.target), len(self.target))
        written = Axis.of(self.target, [*self.target_tokens[1:], end])
        return {
            "encoder": Map(source, source, self.encoder),
            "decoder": Map(read, read, self.decoder),
            "cross": Map(written, source, self.cross),
        }

    def _chosen(self, kind: str, layer: int | None, head: int | None) -> Map:
        if kind not in KINDS:
            raise UsageError(f"kind must be {', '.join(KINDS)}, not {kind!r}")
        chosen = self._maps()[kind]
        for name, number, count in zip(("layer", "head"), (layer, head), chosen.weights.shape, strict=False):
            if number is not None and not 0 <= number < count:
                raise UsageError(f"{name} must be from 0 to {count - 1} for this model's {kind} attention")
        return chosen

    def page(self, kind: str = "encoder", layer: int | None = None, head: int | None = None, **look: Any) -> str:
        """One HTML file with everything in it. The arguments say where it opens."""
        from heedful.viewer.page import render

        self._chosen(kind, layer, head)
        return render(self.source, self.target, self._maps(), kind, layer or 0, head, **look)

    def figure(self, kind: str = "encoder", layer: int | None = None, head: int | None = None, **look: Any) -> "Figure":
        """A layer or head that is left out is averaged over."""
        require_extra("figures", "A figure", "matplotlib")
        from heedful.viewer.figures import draw

        return draw(self._chosen(kind, layer, head), kind, layer, head, **look)

    def save(self, path: str | os.PathLike[str], *choice: Any, **look: Any) -> None:
        """A page or a figure, by the extension, with the arguments of `page` or `figure`."""
        path, content = Path(path), BytesIO()
        check_extension(path)
        if path.suffix.lower() == ".html":
            content.write(self.page(*choice, **look).encode())
        else:
            self.figure(*choice, **look).savefig(content, format=path.suffix[1:].lower(), dpi=200, bbox_inches="tight")
        with atomic_write(path) as file:
            file.write(content.getvalue())

    def _repr_html_(self) -> str:
        """In a frame of its own, so that a notebook may hold several, and neither side's styles reach the other."""
        try:
            page = html.escape(self.page())
        except HeedfulError as error:
            return f"<p>{html.escape(str(error))}</p>"
        style = "width: 100%; height: 760px; border: 1px solid #8884"
        return f'<iframe title="Attention" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
