"""The kernels' threads. Each test has a process of its own, in which it can count threads and limit memory."""

import multiprocessing
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from heedful import Translator
from heedful.engine._kernels import Cpu, View, instruction_sets

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

HEADS = 256
FEW, TOO_MANY = 1 << 12, 1 << 20  # keys, for which a task needs 4 MB and 1 GB
PATIENCE = 30  # seconds


def in_process(method, check, *arguments):
    process = multiprocessing.get_context(method).Process(target=check, args=arguments)
    process.start()
    process.join(3 * PATIENCE)
    process.kill()
    assert process.exitcode == 0


def attend(cpu, *lengths):
    """A task for each length: the caller begins with the first, and a helper with the last. All values are 1."""
    rows = np.arange(len(lengths), dtype=np.int32)
    view = View(np.zeros((1, max(lengths)), np.int32), rows * 0, np.array(lengths, np.int32), rows)
    queries, out = np.zeros((2, len(lengths), HEADS), np.float32)
    cpu.attention(queries, np.ones((1, 2 * HEADS), np.float32), view, HEADS, 1.0, None, out, None)
    assert np.allclose(out, 1)


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def threads():
    return {path.name for path in Path("/proc/self/task").iterdir()}


def assert_helped(cpu):
    def seconds_of_others():
        return time.process_time() - time.thread_time()

    def helped():
        attend(cpu, *[FEW] * 8)
        return seconds_of_others() > before + 0.05

    before = seconds_of_others()
    eventually(helped)


@pytest.fixture(autouse=True)
def no_threads_of_numpy(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


def run_out_of_memory(count, lengths):
    import resource

    cpu = Cpu(instruction_sets()[0], count)
    attend(cpu, FEW, FEW)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (256 << 20), resource.getrlimit(resource.RLIMIT_AS)[1]))
    for _ in range(10):
        with pytest.raises(MemoryError, match="bad_alloc"):
            attend(cpu, *lengths)
        attend(cpu, FEW, FEW)
    if count > 1:
        assert_helped(cpu)


@pytest.mark.parametrize(
    ("count", "lengths"),
    [(1, [FEW, TOO_MANY]), (2, [TOO_MANY, FEW]), (2, [FEW, TOO_MANY]), (3, [TOO_MANY] * 3)],
    ids=["alone", "the caller", "a helper", "all"],
)
def test_running_out_of_memory_raises_and_the_pool_goes_on(count, lengths):
    in_process("spawn", run_out_of_memory, count, lengths)


def share_and_end():
    before = threads()
    first = Cpu("portable", 3)
    helpers = threads() - before
    second = Cpu(instruction_sets()[0], 3)
    assert len(helpers) == 2
    assert threads() == before | helpers

    other = Cpu("portable", 4)
    assert len(threads() - before - helpers) == 3
    del first, other
    eventually(lambda: threads() == before | helpers)
    assert_helped(second)

    del second
    eventually(lambda: threads() == before)
    assert_helped(Cpu("portable", 3))


def test_one_pool_for_each_number_of_threads_ends_with_its_last_user():
    in_process("spawn", share_and_end)


def load_twice(model):
    loaded = [Translator.load(model, threads=5)]
    before = threads()
    loaded.append(Translator.load(model, threads=5, precision="float32"))
    eventually(lambda: threads() <= before)


def test_a_second_model_starts_no_threads(marian):
    in_process("spawn", load_twice, marian)


def fork_while_the_pool_is_busy(inherited):
    cpu = Cpu(instruction_sets()[0], 2)

    def keep_busy():
        while not done.is_set():
            attend(cpu, *[FEW] * 16)

    def child():
        assert_helped(cpu if inherited else Cpu("portable", 2))
        assert len(threads()) == 2

    done, busy = threading.Event(), threading.Thread(target=keep_busy)
    busy.start()
    try:
        for _ in range(3):
            time.sleep(0.02)
            in_process("fork", child)
    finally:
        done.set()
        busy.join()
    assert_helped(cpu)


@pytest.mark.parametrize("inherited", [True, False], ids=["its parent's model", "its own model"])
def test_a_forked_child_gets_threads(inherited):
    in_process("spawn", fork_while_the_pool_is_busy, inherited)
