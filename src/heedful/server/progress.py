"""How far a translation has come."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from heedful.decoding.runner import Job
from heedful.translation.pipeline.documents import Plan
from heedful.translation.pipeline.segment import Translated


@dataclass
class Progress:
    """The batch's thread counts, and any other may read."""

    began: float | None = None
    characters: int = 0  # to translate, with repeats left out
    done: int = 0

    @property
    def share(self) -> float:
        return self.done / max(self.characters, 1)

    @property
    def seconds_left(self) -> int | None:
        if self.began is None or not (share := self.share):
            return None
        return math.ceil((time.monotonic() - self.began) * (1 - share) / share)

    def follow(self, plan: Plan) -> Iterator[Job[Translated]]:
        sizes = [sum(len(part) for part in segment.parts if isinstance(part, str)) for segment, _ in plan.segments()]
        self.characters, self.began = sum(sizes), time.monotonic()
        return map(self._counted, plan.jobs(), sizes)

    def _counted(self, job: Job[Translated], size: int) -> Job[Translated]:
        result = yield from job
        self.done += size
        return result
