"""One input's attention, and the ways to look at it."""

import html
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, UsageError, require_extra
from heedful.core.files import atomic_write
from heedful.core.results import Token
from heedful.viewer.maps import Axis, Map
from heedful.viewer.media import Picture, Sound

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL.Image import Image

EXTENSIONS = (".html", ".png", ".svg", ".pdf")


def check_extension(path: Path) -> None:
    if path.suffix.lower() not in EXTENSIONS:
        raise UsageError(f"{path}: the name must end in {', '.join(EXTENSIONS)}")
    if path.suffix.lower() != ".html":
        require_extra("figures", "A figure", "matplotlib")


@dataclass(frozen=True, eq=False)
class Attention:
    """Each array is [layers, heads, queries, keys], and each of its rows sums to 1. A kind the model lacks is None."""

    source: str  # or the name of a picture or a sound
    target: str
    source_tokens: list[Token] = field(repr=False)
    target_tokens: list[Token] = field(repr=False)  # the decoder's input: any start tokens, then the target
    encoder: Floats | None = field(repr=False)
    decoder: Floats | None = field(repr=False)
    cross: Floats | None = field(repr=False)
    _medium: Picture | Sound | None = field(default=None, repr=False)
    _model: str = field(default="", repr=False)
    _sentences: Sequence["Attention"] = field(default=(), repr=False)  # if the model read several, one at a time

    @classmethod
    def of_picture(cls, name: str, image: "Image", encoder: Floats) -> Self:
        """The positions are the class token and then, row by row, a square grid of patches over the whole picture."""
        picture = Picture.of(image, encoder.shape[-1])
        return cls(name, "", [Token(label, 0, 0) for label in picture.labels()], [], encoder, None, None, picture)

    @classmethod
    def of_sound(
        cls,
        name: str,
        samples: Floats,
        rate: int,
        target: str,
        target_tokens: list[Token],
        encoder: Floats,
        decoder: Floats,
        cross: Floats,
    ) -> Self:
        """The encoder's positions cover 30 seconds. They are merged into stretches, which `source_tokens` names."""
        sound = Sound.of(samples, rate, cross.shape[-1])
        stretches = [Token(label, 0, 0) for label in sound.labels()]
        encoder, cross = sound.merged(encoder, queries_too=True), sound.merged(cross)
        return cls(name, target, stretches, target_tokens, encoder, decoder, cross, sound)

    def _maps(self) -> dict[str, Map]:
        source = Axis.of_medium(self._medium) if self._medium else Axis.of(self.source, self.source_tokens)
        read = Axis.of(self.target, self.target_tokens)
        written = Axis.of(self.target, self._written())
        kinds = [
            ("encoder", source, source, self.encoder),
            ("decoder", read, read, self.decoder),
            ("cross", written, source, self.cross),
        ]
        return {kind: Map(kind, rows, keys, weights) for kind, rows, keys, weights in kinds if weights is not None}

    def _written(self) -> list[Token]:
        """While it reads one token, the decoder looks at the source to write the next. A text ends as its source."""
        end = self.source_tokens[-1].piece if self.source_tokens and not self._medium else "<end>"
        tokens = [*self.target_tokens[1:], Token(end, len(self.target), len(self.target))]
        for count in accumulate(len(each.target_tokens) for each in self._sentences[:-1]):
            tokens[count - 1] = replace(tokens[count - 1], piece=end)
        return tokens

    def _chosen(self, kind: str | None, layer: int | None, head: int | None) -> Map:
        maps = self._maps()
        if kind is None:
            kind = "cross" if isinstance(self._medium, Sound) else next(iter(maps))
        if kind not in maps:
            raise UsageError(f"kind must be {' or '.join(maps)} for this model, not {kind!r}")
        for name, number, count in zip(("layer", "head"), (layer, head), maps[kind].weights.shape, strict=False):
            if number is not None and not 0 <= number < count:
                raise UsageError(f"{name} must be from 0 to {count - 1} for this model's {kind} attention")
        return maps[kind]

    def page(self, kind: str | None = None, layer: int | None = None, head: int | None = None, **look: Any) -> str:
        """One HTML file with everything in it. The arguments say where it opens."""
        from heedful.viewer.page import Shown, render

        kind = self._chosen(kind, layer, head).kind
        shown = [Shown(each.source, each.target, each._maps()) for each in self._sentences or [self]]
        return render(shown, self._model, kind, layer, head, **look)

    def figure(
        self, kind: str | None = None, layer: int | None = None, head: int | None = None, **look: Any
    ) -> "Figure":
        """A layer or head that is left out is averaged over."""
        require_extra("figures", "A figure", "matplotlib")
        from heedful.viewer.figures import draw

        return draw(self._chosen(kind, layer, head), layer, head, **look)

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
