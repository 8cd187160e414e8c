"""Requests in one running batch: whatever happens to one, the others get what they would alone."""

import random

import pytest
from helpers import backend_for, finish, random_weights, tiny_spec

from heedful.decoding.batch import RunningBatch
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.runner import Plan
from heedful.decoding.search import BeamSearch, Rules
from heedful.server.scheduler import Scheduler


@pytest.mark.parametrize("seed", range(5))
def test_no_request_harms_another(seed):
    spec, choose = tiny_spec(), random.Random(seed)
    backend = backend_for("int8", spec, random_weights(spec))

    def search(source):
        return BeamSearch(source, Rules(0, 1, 70), SearchSettings(max_length=8))

    def job(source):
        searches = [search(source), search(source[::-1])]
        yield searches
        if source[0] == 40:
            raise KeyError
        return [each.finished for each in searches]

    scheduler, requests = Scheduler(lambda: RunningBatch(backend, []), lambda _: None), []
    for fate in choose.choices(["good", "good", "leaves", "breaks its job", "breaks the step"], k=30):
        sources = [choose.choices(range(40), k=choose.randint(1, 20)) for _ in range(choose.choice([1, 2, 25]))]
        choose.choice(sources)[0] = {"breaks its job": 40, "breaks the step": 10**6}.get(fate, 2)
        future = scheduler.submit(Plan(len(sources), lambda index, sources=sources: job(sources[index]), list))
        requests.append((fate, sources, future))
    for fate, sources, future in requests:
        if fate == "leaves":
            future.cancel()
        elif fate == "good":
            alone = [[each.finished for each in finish(backend, [search(s), search(s[::-1])])] for s in sources]
            assert future.result(60) == alone
        else:
            assert isinstance(future.exception(60), KeyError if fate == "breaks its job" else IndexError)
    scheduler.close()
