"""--review: gathers the rows of every errand, and writes the pages."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.cli.errands import LANGUAGE, Errand
from heedful.cli.terminal import STANDARD_STREAM, say
from heedful.core.errors import UsageError
from heedful.core.files import write_output
from heedful.formats.appraisal import DOUBTFUL
from heedful.formats.registry import FORMATS
from heedful.translation.options import files_named
from heedful.viewer.review import MOST_ROWS, ReviewPage

if TYPE_CHECKING:
    from heedful.scaling.pieces import Piece


class Review:
    def __init__(self, path: Path, errands: Sequence[Errand], settings: Mapping[str, Any]) -> None:
        """Refuses now what would otherwise fail after all the work."""
        if settings["raw"]:
            raise UsageError("the bare model's output has no segments to review. Leave out --raw")
        if path.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"--review writes a page, so its name must end in .html, unlike {path}")
        if LANGUAGE in str(path) and any(errand.target is None for errand in errands):
            raise UsageError(f"--review holds {LANGUAGE}, so name the languages with --to")
        self._paths = {errand.target: Path(str(path).replace(LANGUAGE, errand.target or "")) for errand in errands}
        files = [file for errand in errands for file in (errand.input, errand.output) if file]
        others = {file.resolve() for file in [*files, *(file for file, _ in files_named(settings))]}
        for each in set(self._paths.values()):
            if each.resolve() in others:
                raise UsageError(f"{each} is read or written by the translation. Give --review another name")
            if each.is_dir():
                raise UsageError(f"{each} is a folder. Give --review the name of a file")
            each.parent.mkdir(parents=True, exist_ok=True)
        job = sorted({str(errand.input.resolve()) for errand in errands if errand.input and errand.reads_a_file})
        self._pages = {each: ReviewPage(each.stem, job, DOUBTFUL) for each in self._paths.values()}

    def add(self, errand: Errand, piece: "Piece") -> None:
        page, name = self._pages[self._paths[errand.target]], _name_of(errand)
        for row in piece.rows:
            page.add(name, row | {"place": FORMATS[errand.kind].place(row["line"])})
        shown = {message for row in piece.rows for message in row["warnings"]}
        for warning in piece.warnings:
            if warning.message not in shown:
                page.notices[f"{FORMATS[errand.kind].place_in(name, warning.line)}: {warning.message}"] = None

    def write(self) -> None:
        for path, page in self._pages.items():
            with write_output(path) as file:
                file.write(page.render().encode())
            if page.is_cut:
                say(f"warning: {path} holds only the {MOST_ROWS:,} most doubtful segments. Review the input in parts")


def _name_of(errand: Errand) -> str:
    if errand.typed:
        return "the text"
    return "standard input" if errand.input in (None, STANDARD_STREAM) else str(errand.input)
