"""All that is done to a document but the model: it is parsed, cut, protected, checked, tagged and written again.

As a script, it prints the CPU seconds that one HTML page takes.
"""

import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from heedful.core.language_rules import rules_of
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.runner import Job, in_order
from heedful.formats.registry import open_document
from heedful.translation.leg import Attempt
from heedful.translation.pipeline.documents import Plan
from heedful.translation.routing import Route


class Echo:
    source, target, target_rules, ratio = "en", "de", rules_of("de"), 1.0
    model, settings, steering = SimpleNamespace(name="echo"), SearchSettings(), None
    knows = writes = is_common = staticmethod(lambda character: True)
    load = staticmethod(lambda text: len(text) / 500)

    def attempts(self, text: str, at_least: int) -> Job[list[Attempt]]:
        yield []
        return [Attempt(text.upper(), 0, 0, False, lambda a, b: np.eye(len(b), len(a), dtype=np.float32))]


def echoed(text: str, kind: str) -> None:
    plan = Plan([open_document(text, kind, "page", "en", "de")], Route([Echo()], "en", "de"))
    plan.finish(in_order(plan.jobs()))


if __name__ == "__main__":
    start = time.process_time()
    echoed(Path(sys.argv[1]).read_text("utf-8"), "html")
    print(time.process_time() - start)
