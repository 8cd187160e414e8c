"""How far a translation has come."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from heedful.decoding.runner import Job
from heedful.translation.pipeline.documents import Plan
from heedful.translation.pipeline.segment import Translated


@dataclass
class Progress:
    """The thread that does the work counts, and any other may read."""

    began: float | None = None
    characters: int = 0  # to translate, with repeats left out
    done: int = 0
    seconds: int = 0  # of a recording, beside whose hearing the translation takes no time
    heard: int = 0

    @property
    def share(self) -> float:
        return min(self.heard / self.seconds, 1) if self.seconds else self.done / max(self.characters, 1)

    @property
    def seconds_left(self) -> int | None:
        if self.began is None or not (share := self.share):
            return None
        return math.ceil((time.monotonic() - self.began) * (1 - share) / share)

    def follow_hearing(self, seconds: Iterable[Any], total: int) -> Iterator[Any]:
        self.seconds, self.began = total, time.monotonic()
        for second in seconds:
            self.heard += 1
            yield second

    def follow(self, plan: Plan) -> Iterator[Job[Translated]]:
        sizes = [sum(len(part) for part in segment.parts if isinstance(part, str)) for segment, _ in plan.segments()]
        self.characters, self.began = sum(sizes), self.began or time.monotonic()
        return map(self._counted, plan.jobs(), sizes)

    def _counted(self, job: Job[Translated], size: int) -> Job[Translated]:
        result = yield from job
        self.done += size
        return result
