"""Jobs in one runner: whatever happens to one, the others get what they would alone."""

import asyncio
import gc
import itertools
import random
import threading
import weakref
from contextlib import closing

import pytest
from helpers import backend_for, finish, random_weights, tiny_spec

from heedful.core.threads import READ_AHEAD
from heedful.decoding import runner
from heedful.decoding.batch import Batch, Lane
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.runner import MOST_UNFINISHED, in_order, run, together
from heedful.decoding.search import BeamSearch, Rules, Scoring
from heedful.server.scheduler import Scheduler

RULES = Rules(0, 1, 70)


def lane_of(seed=0):
    return Lane(backend_for("int8", tiny_spec(), random_weights(tiny_spec(), seed)))


def search(source):
    return BeamSearch(source, RULES, SearchSettings(max_length=8))


def numbered(lane, number):
    yield [(lane, Scoring([3], [[4] * (60 if number % 50 == 0 else 1)], RULES))]
    return number


@pytest.fixture
def batches(monkeypatch):
    made = []

    def watched(lane):
        made.append(weakref.ref(batch := Batch(lane)))
        return batch

    monkeypatch.setattr(runner, "Batch", watched)
    return made


@pytest.mark.parametrize("seed", range(5))
def test_no_request_harms_another(seed):
    lane, choose = lane_of(), random.Random(seed)

    def job(source):
        searches = yield [(lane, search(source)), (lane, search(source[::-1]))]
        if source[0] == 40:
            raise KeyError
        return [each.finished for each in searches]

    async def request(fate):
        sources = [choose.choices(range(40), k=choose.randint(1, 20)) for _ in range(choose.choice([1, 2, 25]))]
        choose.choice(sources)[0] = {"breaks its job": 40, "breaks the step": 10**6}.get(fate, 2)
        answer = asyncio.create_task(scheduler.run(together(map(job, sources)), is_short=len(sources) < 25))
        if fate == "leaves":
            await asyncio.sleep(choose.random() / 100)
            answer.cancel()
        elif fate == "good":
            assert await answer == [
                [each.finished for each in finish(lane.backend, [search(s), search(s[::-1])])] for s in sources
            ]
        else:
            with pytest.raises(KeyError if fate == "breaks its job" else IndexError):
                await answer

    async def all_at_once():
        fates = choose.choices(["good", "good", "leaves", "breaks its job", "breaks the step"], k=30)
        await asyncio.gather(*map(request, fates))
        for is_short in (True, False):
            assert await scheduler.run(numbered(lane, 1), is_short=is_short) == 1

    with closing(Scheduler(lambda _: None)) as scheduler:
        asyncio.run(asyncio.wait_for(all_at_once(), 60))
    assert scheduler.seated == 0


def test_a_job_may_use_two_models_in_turn_or_none():
    first, second = lane_of(1), lane_of(2)

    def job(source):
        if len(source) == 1:
            return source
        (middle,) = yield [(first, search(source))]
        (final,) = yield [(second, search([*middle.finished[0].tokens, 1]))]
        return final.finished

    sources = [random.Random(n).choices(range(2, 40), k=1 + n % 7) for n in range(200)]
    assert list(in_order(map(job, sources))) == [run(job(source)) for source in sources]


def test_a_jobs_work_is_begun_only_as_there_is_room():
    lane, begun, ended = lane_of(), itertools.count(), []

    def job():
        waiting = next(begun) - len(ended)
        ended.append((yield [(lane, Scoring([3], [[4]], RULES))]))
        return waiting

    assert max(run(together(job() for _ in range(3000)))) <= lane.backend.batch_rows


def test_an_endless_stream_is_answered_in_order_with_bounded_read_ahead_and_memory(batches):
    lane, read = lane_of(), itertools.count()
    results = in_order((numbered(lane, number) for number in read), may_wait=True)
    assert list(itertools.islice(results, 3000)) == list(range(3000))
    cells = batches[0]()._stepped._decoder._cells._size
    assert list(itertools.islice(results, 9000)) == list(range(3000, 12_000))
    assert batches[0]()._stepped._decoder._cells._size < 1.5 * cells
    assert next(read) <= 12_000 + MOST_UNFINISHED + READ_AHEAD + 2
    results.close()


def test_a_result_does_not_wait_for_the_next_input():
    lane, answered = lane_of(), threading.Event()

    def jobs():
        yield numbered(lane, 1)
        assert answered.wait(30)
        yield numbered(lane, 2)

    results = in_order(jobs(), may_wait=True)
    assert next(results) == 1
    answered.set()
    assert list(results) == [2]


def test_an_error_comes_after_the_results_before_it():
    def jobs(lane):
        yield from (numbered(lane, number) for number in range(3))
        raise KeyError

    results = in_order(jobs(lane_of()))
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(KeyError):
        next(results)


def test_a_finished_batch_frees_its_memory_without_the_garbage_collector(batches):
    lane = lane_of()
    gc.disable()
    try:
        assert list(in_order(numbered(lane, number) for number in range(3))) == [0, 1, 2]
        assert [batch() for batch in batches] == [None]
    finally:
        gc.enable()
