"""What is known of each translation besides its text, for the formats that have a way to say it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Literal

from heedful.formats.document import Results, TextDocument
from heedful.text.parts import Parts

DOUBTFUL = 0.8  # a lower confidence is pointed out
LEAST_SIMILAR = 0.5  # a match that is less alike would only clutter a file

Standing = Literal["machine", "carried", "exact"]
Match = tuple[str, str, float, str]  # an entry's source and target, its similarity, and its file


@dataclass
class Appraisal:
    standing: Standing
    confidence: float  # of its weakest sentence
    warnings: list[str]
    matches: Sequence[Match]  # best first
    room: int | None = None  # for so many characters, if its file sets a limit

    @property
    def remarks(self) -> list[str]:
        """Nothing for a translation that gives no cause for doubt."""
        shown = int(100 * self.confidence) / 100  # as on the page, and never rounded up to the limit
        doubt = [f"low confidence ({shown:.2f})"] if self.confidence < DOUBTFUL else []
        return doubt + self.warnings

    @property
    def near_matches(self) -> list[Match]:
        """With the names of their files, and not the folders: the file may go to a client."""
        near = (match for match in self.matches if LEAST_SIMILAR <= match[2] < 1)
        return [(source, target, similarity, PurePath(place).name) for source, target, similarity, place in near]


class Appraised(list[Parts]):
    """Results that a writer may ask about. To any other writer they are a plain list, and cost nothing."""

    def __init__(self, results: Iterable[Parts], appraise: Callable[[int], Appraisal]) -> None:
        super().__init__(results)
        self.appraisal = cache(appraise)


def appraisals(results: Results, indices: Iterable[int]) -> list[Appraisal]:
    return list(map(results.appraisal, indices)) if isinstance(results, Appraised) else []


def standing_of(found: Sequence[Appraisal]) -> Standing | None:
    """The lowest. A match with a warning needs a look, however exact it is."""
    if not found:
        return None
    if any(each.standing == "machine" for each in found):
        return "machine"
    return "carried" if any(each.standing == "carried" or each.warnings for each in found) else "exact"


def warn_of(document: TextDocument, results: Results, index: int, kind: str, message: str) -> None:
    """A writer's warning about one segment, which counts against it as the pipeline's own do."""
    document.warn(document.offsets[index], kind, message)
    for appraisal in appraisals(results, [index]):
        if message not in appraisal.warnings:
            appraisal.warnings.append(message)
