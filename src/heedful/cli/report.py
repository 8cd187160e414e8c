"""Writes each errand's output, and tells of its warnings and failures."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from heedful.cli.errands import Errand
from heedful.cli.terminal import naming_the_place, output_to, say
from heedful.core.errors import ClusterError, HeedfulError

if TYPE_CHECKING:
    from heedful.cli.desk import Begin
    from heedful.cli.review import Review


class Report:
    def __init__(self, *, names_targets: bool, review: "Review | None" = None) -> None:
        self.warnings: Counter[str] = Counter()
        self.failures = 0
        self._names_targets, self._review = names_targets, review

    def write(self, errand: Errand, begin: "Begin") -> None:
        is_awaited = not (errand.reads_a_file and errand.output)
        with output_to(errand.output) as output:
            pieces, place = begin(output)
            with naming_the_place(place), closing(pieces):
                for piece in pieces:
                    output.write(piece.content)
                    if is_awaited:
                        output.flush()
                    if self._review:
                        self._review.add(errand, piece)
                    for warning in piece.warnings:
                        self._warn(self._for(errand) + place(warning.line - 1), warning.message, warning.kind)
            output.flush()

    def write_one_of_many(self, errand: Errand, begin: "Begin") -> None:
        """Its failure does not stop the others."""
        try:
            if errand.output:
                errand.output.parent.mkdir(parents=True, exist_ok=True)
            self.write(errand, begin)
        except ClusterError:
            raise
        except (HeedfulError, OSError) as error:
            reason = f"{error.filename or errand.output}: {error.strerror}" if isinstance(error, OSError) else error
            named = "" if str(errand.input or "") in str(reason) else f"{errand.input}: "
            say(f"error: {self._for(errand)}{named}{reason}")
            self.failures += 1

    def left_out(self, path: Path, reason: str) -> None:
        self._warn(str(path), f"left out, because {reason}", "unsupported")

    def sum_up(self) -> None:
        kinds = ", ".join(f"{count:,} {name}" for name, count in self.warnings.most_common())
        total = "1 warning" if self.warnings.total() == 1 else f"{self.warnings.total():,} warnings"
        say(f"{total}: {kinds}" if kinds else total)

    def _warn(self, place: str, message: str, kind: str) -> None:
        say(f"warning: {place}: {message} [{kind}]")
        self.warnings[kind] += 1

    def _for(self, errand: Errand) -> str:
        return f"{errand.target}: " if self._names_targets else ""
