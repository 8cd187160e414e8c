"""Each kernel against NumPy. test_builds.py runs this file again, sanitized and on Arm, so it needs no torch."""

import math
import os
import threading
import time

import numpy as np
import pytest

from heedful.checkpoints.shortlist import Lexicon
from heedful.engine._kernels import Activation, Cpu, Matrix, Screen, Shortlist, View, Write, instruction_sets
from heedful.engine.packing import Channels, as_matrix, by_input, pack_matrix, tamed
from heedful.engine.screen import as_screen, pack_screen
from heedful.engine.shortlist import as_shortlist, pack_shortlist

ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    "swish": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}
SIZES = [1e-20, 1e-3, 1, 1, 1, 30, 1e12]


@pytest.fixture(params=instruction_sets())
def cpu(request):
    return Cpu(request.param, 3)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def normal(random, *shape):
    return random.standard_normal(shape).astype(np.float32)


def ints(values):
    return np.array(values, np.int32)


def empty(*shape, dtype=np.float32):
    return np.full(shape, -7, dtype)


def linear(cpu, x, packed, activation="none"):
    out = empty(len(x), packed["shape"][0])
    cpu.linear(x, as_matrix(packed), out, Activation[activation], Write.set)
    return out


def dequantised(packed):
    panels = packed["panels"]
    weight = panels.reshape(len(panels), -1, 16, 4).transpose(0, 2, 1, 3).reshape(len(panels) * 16, -1)
    return (weight * packed["scales"][:, None].astype(float))[: packed["shape"][0], : packed["shape"][1]]


def on_the_byte_grid(random, rows, width):
    """Rows that quantise with no error, so that int8 results can be checked as tightly as float32's."""
    levels = random.integers(-9, 10, (rows, width))
    levels[:, [0, -1]] = random.choice([(191, -20), (-192, 20), (127, -128)], rows)
    return random.permuted(levels, axis=1).astype(np.float32) / 64


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_linear(cpu, random, precision):
    for case in range(90):
        rows, inputs, outputs = random.integers(1, 15), random.integers(2, 150), random.integers(1, 200)
        rows, inputs = 401 if case == 0 else rows, inputs + -inputs % 64 if case % 4 == 0 else inputs
        name, write = list(ACTIVATIONS)[case % 5], list(Write)[case % 3]
        x = on_the_byte_grid(random, rows, inputs) * np.float32(random.choice(SIZES))
        weight, bias = normal(random, outputs, inputs), normal(random, outputs) if case % 2 else None
        packed = pack_matrix(weight, bias, precision)
        exact = dequantised(packed) if precision == "int8" else weight.astype(float)
        wide = normal(random, rows, outputs + 5)
        before = wide.copy()
        cpu.linear(np.hstack([x, x])[:, :inputs], as_matrix(packed), wide[:, 2:-3], Activation[name], write)

        y, old = ACTIVATIONS[name](x @ exact.T + (0 if bias is None else bias)), before[:, 2:-3]
        expected = {Write.set: y, Write.add: y + old, Write.multiply: y * old}[write]
        assert abs(wide[:, 2:-3] - expected).max() <= 2e-6 * (abs(x).max() * inputs + 5)
        assert (wide[:, :2] == before[:, :2]).all() and (wide[:, -3:] == before[:, -3:]).all()


def test_int8_is_close_to_float32(cpu, random):
    x, weight = normal(random, 9, 515), normal(random, 77, 515)
    error = linear(cpu, x, pack_matrix(weight, None, "int8")) - x @ weight.T
    assert error.std() < 0.02 * (x @ weight.T).std()


def test_skipping_a_relus_zeros_changes_no_bit(cpu, random):
    for case in range(20):
        rows, inputs, outputs = (int(random.integers(1, most)) for most in (300 if case == 0 else 9, 700, 300))
        x = abs(normal(random, rows, inputs)) * (random.random((rows, inputs)) < [0.1, 0, 0.03, 1][case % 4])
        x = np.minimum(x, 0.1) if case % 3 else x  # many of the largest byte, against the largest weights
        weight = normal(random, outputs, inputs) * (np.arange(inputs) % 8 == 0 if case % 3 else 1)
        packed = pack_matrix(weight, normal(random, outputs), "int8")
        skipping = packed | {"by_input": by_input(packed)}
        for each in x, np.vstack([x, normal(random, 1, inputs)]):  # a row that goes below zero keeps all from skipping
            np.testing.assert_array_equal(linear(cpu, each, skipping), linear(cpu, each, packed))
        if case % 4 == 2 and x.any():
            assert (linear(cpu, x, packed | {"by_input": 0 * by_input(packed)}) != linear(cpu, x, packed)).any()


def test_the_largest_products_do_not_overflow(cpu, random):
    signs = [np.ones(4096), -np.ones(4096), np.arange(4096) % 8 == 0, *random.choice([-1, 0, 1], (60, 4096))]
    packed = pack_matrix(np.array(signs, np.float32), None, "int8")
    x = np.zeros((3, 4096), np.float32)
    x[:2, :8], x[0, -1], x[1, -1] = 63, -192, 255  # the largest bytes
    x[1, :8] *= 255 / 201
    np.testing.assert_allclose(linear(cpu, x, packed), x @ dequantised(packed).T, rtol=1e-5, atol=1e-3)


def test_rows_that_lie_along_the_weights_do_not_overflow_in_a_tall_tile(cpu, random):
    weight = np.sign(normal(random, 40, 192)) * (random.random((40, 192)) < np.linspace(0.05, 1, 40)[:, None])
    weight = np.vstack([weight, abs(weight), normal(random, 20, 192)]).astype(np.float32)
    x, packed = np.vstack([weight, -weight]), pack_matrix(weight, None, "int8")
    together, exact = linear(cpu, x, packed), x @ weight.T
    assert abs(together - exact).max() < 0.04 * exact.max()
    np.testing.assert_array_equal(together, np.vstack([linear(cpu, row[None], packed) for row in x]))


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_shows_in_its_own_row_only(cpu, random, precision, poison):
    x = normal(random, 3, 21)
    x[1, 20] = poison
    out = linear(cpu, x, pack_matrix(normal(random, 5, 21), None, precision), "swish")
    assert np.isfinite(out).all(1).tolist() == [True, False, True]


def test_norm(cpu, random):
    for case in range(60):
        rows, width, centre = random.integers(1, 9), random.integers(1, 130), bool(case % 2)
        x = normal(random, rows, width) * np.float32(random.choice(SIZES)) * (case != 7)
        gain, bias, out = normal(random, width), normal(random, width) if case % 3 else None, empty(rows, width)
        cpu.norm(x, gain, bias, centre, 1e-5, out)
        y = x - x.mean(1, keepdims=True, dtype=float) * centre
        expected = y / np.sqrt((y**2).mean(1, keepdims=True) + 1e-5) * gain + (0 if bias is None else bias)
        np.testing.assert_allclose(out, expected, atol=1e-4)


def test_store_rounds_as_numpy_does_and_saturates(cpu, random):
    x = normal(random, 6, 301) * (10.0 ** random.integers(-9, 7, (6, 301))).astype(np.float32)
    x[0, :5] = 1 + 2**-11, 1 + 3 * 2**-11, np.inf, -np.inf, np.nan
    cells = ints([8, 0, 3, 5, 1, 2])
    for dtype, expected in [(np.float16, x.clip(-65504, 65504).astype(np.float16)), (np.float32, x)]:
        cache = empty(9, 301, dtype=dtype)
        cpu.store(x, cache, cells)
        np.testing.assert_array_equal(cache[cells], expected)
        assert (cache[[4, 6, 7]] == -7).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_attention(cpu, random, dtype):
    for case in range(50):
        rows, heads, d_k, d_v, width, reach = (int(random.integers(1, most)) for most in (9, 5, 90, 150, 70, 20))
        size = np.float32([1, 1, 1e6, 1e-10][case % 4])
        queries, cache = normal(random, rows, heads * d_k) * size, normal(random, 99, heads * (d_k + d_v)).astype(dtype)
        table, owners = ints(random.integers(0, 99, (3, width))), ints(random.integers(0, 3, rows))
        lengths, positions = ints(random.integers(0, width + 1, rows)), ints(random.integers(0, 100, rows))
        bias = normal(random, heads, 2 * reach + 1) if case % 2 else None
        out, weights = empty(rows, heads * d_v), empty(rows, heads, width)
        cpu.attention(queries, cache, View(table, owners, lengths, positions), heads, 0.3, bias, out, weights)

        for row, length in enumerate(lengths):
            keys, values = np.split(cache[table[owners[row], :length]].astype(float), [heads * d_k], 1)
            scores = np.einsum("hd,jhd->hj", queries[row].reshape(heads, d_k), keys.reshape(-1, heads, d_k)) * 0.3
            if bias is not None:
                scores += bias[:, (np.arange(length) - positions[row]).clip(-reach, reach) + reach]
            p = np.exp(scores - scores.max(1, keepdims=True, initial=-np.inf))
            p /= p.sum(1, keepdims=True)
            np.testing.assert_allclose(weights[row], np.pad(p, [(0, 0), (0, width - length)]), atol=1e-5)
            mixed = np.einsum("hj,jhd->hd", p, values.reshape(-1, heads, d_v))
            np.testing.assert_allclose(out[row], mixed.ravel(), atol=3e-5)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_attention_in_long_runs_with_groups_and_windows(cpu, random, dtype):
    for case in range(24):
        rows, group, shared, d_k, d_v = (int(random.integers(1, most)) for most in (200, 4, 3, 70, 90))
        heads, window, places = group * shared, [0, 1, 70][case % 3], ints(range(rows))
        queries, cache = normal(random, rows, heads * d_k), normal(random, rows, shared * (d_k + d_v)).astype(dtype)
        cells, lengths = ints(random.permutation(rows)), places + 1 if case % 2 else ints([rows] * rows)
        bias, out, weights = normal(random, heads, 11), empty(rows, heads * d_v), empty(rows, heads, rows)
        view = View(cells[None], 0 * places, lengths, places)
        cpu.attention(queries, cache, view, heads, 0.2, bias, out, weights, group, window)

        sides = np.split(cache[cells].astype(float), [shared * d_k], 1)
        keys, values = (side.reshape(rows, shared, -1).repeat(group, 1) for side in sides)
        distances = places - places[:, None]
        scores = np.einsum("ihd,jhd->hij", queries.reshape(rows, heads, d_k), keys) * 0.2
        seen = (places < lengths[:, None]) & (abs(distances) < (window or rows))
        p = np.exp(scores + bias[:, distances.clip(-5, 5) + 5]) * seen
        p /= p.sum(-1, keepdims=True)
        np.testing.assert_allclose(weights, p.swapaxes(0, 1), atol=1e-5)
        np.testing.assert_allclose(out, np.einsum("hij,jhd->ihd", p, values).reshape(rows, -1), atol=3e-5)
        alone = empty(*out.shape)
        Cpu(cpu.instruction_set, 7).attention(queries, cache, view, heads, 0.2, bias, alone, None, group, window)
        np.testing.assert_array_equal(alone, out)


def test_taming_saves_a_product_from_outlier_channels(cpu, random):
    x, weight = normal(random, 50, 70), normal(random, 30, 70)
    x[:, 3], x[:, 9], weight[:, 9] = x[:, 3] + 200, x[:, 9] * 100, weight[:, 9] / 100
    errors = []
    for packed in pack_matrix(weight, None, "int8"), tamed(weight, None, Channels(x.mean(0), x.std(0))):
        cpu.linear(x, as_matrix(packed), out := empty(50, 30), Activation.none, Write.set)
        errors.append(abs(out - x @ weight.T).mean())
    assert errors[1] < 0.3 and errors[0] > 10 * errors[1]


def top_k(cpu, x, packed, k, banned=(), named_ids=None):
    named_ids = ints(np.zeros((len(x), 0))) if named_ids is None else named_ids
    ids, best, named = empty(len(x), k, dtype=np.int32), empty(len(x), k), empty(*named_ids.shape)
    cpu.top_k(x, as_matrix(packed), ints(banned), ids, best, named_ids, named)
    return ids, best, named


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_top_k(cpu, random, precision):
    for case in range(30):
        rows, inputs, outputs = (int(random.integers(1, most)) for most in (9, 40, 9 if case % 5 == 0 else 3000))
        rows, k = 200 if case == 1 else rows, int(random.choice([0, 1, 5, 40, 700]))
        x = normal(random, rows, inputs) * np.float32([1, 0, 1e4][case % 3])  # with zeros, all logits tie
        packed = pack_matrix(normal(random, outputs, inputs), None, precision)
        banned, named_ids = np.unique(random.integers(0, outputs, 4)), ints(random.integers(0, outputs, (rows, 3)))
        ids, best, named = top_k(cpu, x, packed, k, banned, named_ids)

        logits = linear(cpu, x, packed).astype(float)
        expected = logits - np.logaddexp.reduce(logits, 1, keepdims=True)
        close = {"atol": 1e-5 + 2e-7 * abs(logits).max(), "rtol": 1e-6}
        np.testing.assert_allclose(named, np.take_along_axis(expected, named_ids, 1), **close)
        logits[:, banned] = -np.inf
        order = np.argsort(-logits, 1, kind="stable")[:, : min(k, outputs - len(banned))]
        found = order.shape[1]
        np.testing.assert_array_equal(ids[:, :found], order)
        np.testing.assert_allclose(best[:, :found], np.take_along_axis(expected, order, 1), **close)
        assert (ids[:, found:] == -1).all() and (best[:, found:] == -np.inf).all()


def screened(cpu, x, packed, k, banned=(), margin=1.0, screen=None):
    ids, best = empty(len(x), k, dtype=np.int32), empty(len(x), k)
    cpu.screened_top_k(x, as_matrix(packed), screen or as_screen(pack_screen(packed)), margin, ints(banned), ids, best)
    return ids, best


def like_an_output_layer(random, rows, inputs, outputs):
    """Weights with a common part and unequal columns, and rows that each favour a few tokens."""
    own, columns = normal(random, outputs, inputs), np.exp(normal(random, inputs))
    weight = (own + normal(random, outputs, 1) * normal(random, inputs) + normal(random, inputs)) * columns
    x = own[random.integers(0, outputs, (rows, 3))].sum(1) / columns * np.float32(25 / inputs)
    return x, pack_matrix(weight, normal(random, outputs), "int8")


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 256, 4096), (21, 300, 5003), (9, 1031, 2050)])
def test_the_screen_finds_the_tokens_that_matter_and_scores_them_exactly(cpu, random, rows, inputs, outputs):
    x, packed = like_an_output_layer(random, rows, inputs, outputs)
    logits, screen = linear(cpu, x, packed), as_screen(pack_screen(packed))
    banned = np.unique([logits[0].argmax(), 0, outputs - 1])
    ids, best = screened(cpu, x, packed, 3, banned, screen=screen)
    right_ids, right, _ = top_k(cpu, x, packed, 3, banned)
    near = right > right[:, :1] - 1
    missed = (near & (ids != right_ids)).any(1)
    assert missed.sum() <= rows // 20  # its bounds are only likely: of such tokens, it misses about 3%
    np.testing.assert_allclose(best[~missed][near[~missed]], right[~missed][near[~missed]], atol=0.3)
    found = np.take_along_axis(logits, ids, 1)
    np.testing.assert_allclose(best - best[:, :1], found - found[:, :1], atol=1e-4)
    assert not np.isin(ids, banned).any()

    alone = Cpu(cpu.instruction_set, 1)
    singles = [screened(alone, row[None], packed, 9, banned, screen=screen)[1][:, :3] for row in x]
    assert np.vstack(singles).tobytes() == best.tobytes()


def test_the_screen_gives_up_on_a_row_that_favours_nothing(cpu, random):
    x, packed = like_an_output_layer(random, 6, 256, 4096)
    x[1], x[2, 5], x[3, 5], x[4] = x[1] / 1000, np.nan, np.inf, x[4] * 1e30
    del packed["bias"]
    ids, _ = screened(cpu, x, packed, 2)
    right = top_k(cpu, x, packed, 2)[0]
    assert ids[:, 0].tolist() == [right[0, 0], -1, -1, -1, -1, right[5, 0]]


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_row_depends_on_neither_its_neighbours_nor_the_threads(cpu, random, precision):
    x, packed = normal(random, 23, 131), pack_matrix(normal(random, 2500, 131), normal(random, 2500), precision)
    alone = Cpu(cpu.instruction_set, 1)
    for kernel in (lambda on, x: linear(on, x, packed, "gelu"), lambda on, x: top_k(on, x, packed, 4)[1]):
        assert kernel(cpu, x).tobytes() == b"".join(kernel(alone, row[None]).tobytes() for row in x)


def test_wrong_arguments_raise(cpu, random):
    packed = pack_matrix(normal(random, 5, 8), None, "int8")
    panels, scales, sums, w = packed["panels"], packed["scales"], packed["sums"], as_matrix(packed)
    x, out, cache, none = normal(random, 2, 8), empty(2, 5), empty(3, 13), ints([[], []])
    frozen, two, table = empty(2, 5), ints([0, 1]), ints([[0, 1], [1, 2]])
    frozen.flags.writeable = False
    unaligned = np.frombuffer(bytearray(65), np.float32, offset=1).reshape(2, 8)
    plain, view, parts = (Activation.none, Write.set), View(table, two, two, two), pack_screen(packed)
    calls = [
        lambda: Cpu("z80", 1),
        lambda: Cpu("portable", 0),
        lambda: Matrix(panels, 65, 8, scales, sums, None),
        lambda: Matrix(panels, 5, 9, scales, sums, None),
        lambda: Matrix(panels, -5, 8, scales, sums, None),
        lambda: Matrix(panels, 5, 8, None, None, None),
        lambda: Matrix(panels, 5, 8, scales[:5], sums, None),
        lambda: Matrix(panels, 5, 8, scales, sums, scales[:5]),
        lambda: Matrix(panels.astype(np.int16), 5, 8, scales, sums, None),
        lambda: cpu.linear(x[:, :7], w, out, *plain),
        lambda: cpu.linear(x, w, out[:1], *plain),
        lambda: cpu.linear(x, w, empty(2, 4), *plain),
        lambda: cpu.linear(x.astype(float), w, out, *plain),
        lambda: cpu.linear(x[0], w, out, *plain),
        lambda: cpu.linear(x[::-1], w, out, *plain),
        lambda: cpu.linear(np.asfortranarray(x), w, out, *plain),
        lambda: cpu.linear(unaligned, w, out, *plain),
        lambda: cpu.linear(x, w, frozen, *plain),
        lambda: cpu.linear(x, None, out, *plain),
        lambda: cpu.norm(x, x[0, :7], None, True, 0.1, x),
        lambda: cpu.norm(x, x[0], x[0, :7], True, 0.1, x),
        lambda: cpu.norm(x, x[0], None, True, 0.1, out),
        lambda: cpu.store(x, cache, two),
        lambda: cpu.store(x, empty(1, 8), two),
        lambda: cpu.store(x, empty(3, 8), -two),
        lambda: cpu.store(x, empty(3, 8), two[:1]),
        lambda: cpu.store(x, empty(3, 8, dtype=np.int8), two),
        lambda: View(table, two + 1, two, two),
        lambda: View(table, two, two + 2, two),
        lambda: View(-table, two, two, two),
        lambda: View(table, two, two, -two),
        lambda: View(table, two, two[:1], two),
        lambda: cpu.attention(x, cache[:2], view, 1, 1, None, out, None),
        lambda: cpu.attention(x, empty(3, 12), view, 1, 1, None, out, None),
        lambda: cpu.attention(x, cache, view, 0, 1, None, out, None),
        lambda: cpu.attention(x, cache, view, 1, 1, None, out, None, group=2),
        lambda: cpu.attention(x, cache, view, 1, 1, None, out, None, window=-1),
        lambda: cpu.attention(x, cache, view, 2, 1, None, out, None),
        lambda: cpu.attention(x[:1], cache, view, 1, 1, None, out[:1], None),
        lambda: cpu.attention(x, cache, view, 1, 1, empty(1, 4), out, None),
        lambda: cpu.attention(x, cache, view, 1, 1, None, out, empty(2, 1, 0)),
        lambda: top_k(cpu, x, packed, 2, [5]),
        lambda: top_k(cpu, x, packed, 2, [3, 1]),
        lambda: top_k(cpu, x, packed, 2, [], ints([[0], [5]])),
        lambda: top_k(cpu, x[:, :7], packed, 2),
        lambda: cpu.top_k(x, w, two, table, empty(2, 3), none, empty(2, 0)),
        lambda: screened(cpu, x, packed, 0),
        lambda: screened(cpu, x, packed, 2, [5]),
        lambda: screened(cpu, x, pack_matrix(normal(random, 1025, 8), None, "int8"), 2, screen=as_screen(parts)),
        lambda: screened(cpu, x, pack_matrix(normal(random, 5, 8), None, "float32"), 2, screen=as_screen(parts)),
        lambda: Screen(parts["signs"][:0], parts["terms"], parts["columns"], 1),
        lambda: Screen(parts["signs"], parts["terms"], parts["columns"][1:], 1),
        lambda: Screen(parts["signs"], parts["terms"], empty(6, 32), 1),
    ]
    screened(cpu, x, packed, 2)
    cpu.attention(x, cache, view, 1, 1, None, out, None)  # the calls above are each one slip from a right one
    cpu.linear(x, Matrix(panels, 5, 8, scales, sums, None), out, *plain)
    for call in calls:
        with pytest.raises((TypeError, ValueError)):
            call()


def test_kernels_release_the_gil(random):
    import sys

    cpu, x = Cpu("portable", 1), normal(random, 256, 512)
    matrix, out = as_matrix(pack_matrix(normal(random, 512, 512), None, "int8")), empty(256, 512)
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    thread.start()
    sys.setswitchinterval(1000)  # now the other thread runs only if this one lets go
    try:
        go.set()
        for _ in range(200):
            if not ran:
                cpu.linear(x, matrix, out, Activation.none, Write.set)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_idle_threads_use_no_cpu(cpu, random):
    linear(cpu, normal(random, 64, 256), pack_matrix(normal(random, 1024, 256), None, "int8"))
    time.sleep(0.3)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.03


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows does not fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_go_on(cpu, random):
    x, packed = normal(random, 64, 256), pack_matrix(normal(random, 1024, 256), None, "int8")
    expected = linear(cpu, x, packed)
    if (child := os.fork()) == 0:
        os._exit(0 if (linear(cpu, x, packed) == expected).all() else 1)
    assert os.waitpid(child, 0)[1] == 0


def random_shortlist(random, packed, tokens=30):
    outputs = int(packed["shape"][0])
    lists = [random.integers(0, outputs, random.integers(0, 50)) for _ in range(tokens)]
    lexicon = Lexicon(min(3, outputs), ints(np.cumsum([0, *map(len, lists)])), ints(np.concatenate(lists)))
    return as_shortlist(packed | pack_shortlist(packed, "", lexicon), ""), lists


def shortlisted_top_k(cpu, x, shortlist, choices, k, banned=(), named_ids=None):
    named_ids = ints(np.zeros((len(x), 0))) if named_ids is None else named_ids
    ids, best, named = empty(len(x), k, dtype=np.int32), empty(len(x), k), empty(*named_ids.shape)
    cpu.shortlisted_top_k(x, shortlist, tuple(choices), ints(banned), ids, best, named_ids, named)
    return ids, best, named


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_shortlisted_top_k(cpu, random, precision):
    for case, inputs in enumerate([2, 7, 64, 65, 100, 250, 256, 384, 512, 700, 33, 256]):
        outputs, k = int(random.integers(1, 9 if case % 5 == 0 else 1500)), [1, 5, 0, 40, 700][case % 5]
        weight, bias = normal(random, outputs, inputs), normal(random, outputs) if case % 4 else None
        packed = pack_matrix(weight, bias, precision)
        shortlist, lists = random_shortlist(random, packed)
        allowed, choices = [], []
        for _ in range([1, 2, 7][case % 3]):
            source, also = random.integers(0, 30, random.integers(0, 25)).tolist(), [int(random.integers(outputs))]
            own, beam = shortlist.choices(source, also), int(random.integers(1, 4))
            assert own.ids == sorted({*range(min(3, outputs)), *also}.union(*(lists[token] for token in source)))
            allowed, choices = allowed + [own.ids] * beam, choices + [own] * beam
        x = on_the_byte_grid(random, len(choices), inputs) * np.float32(case % 4 > 0)  # with zeros, all logits tie
        banned, named_ids = np.unique(random.integers(0, outputs, outputs // 3)), ints([[0, outputs - 1]] * len(x))
        ids, best, named = shortlisted_top_k(cpu, x, shortlist, choices, k, banned, named_ids)

        exact = dequantised(packed) if precision == "int8" else weight.astype(float)
        for row, logits in enumerate(x @ exact.T + (0 if bias is None else bias)):
            expected = np.full(outputs, -np.inf)
            expected[allowed[row]] = logits[allowed[row]] - np.logaddexp.reduce(logits[allowed[row]])
            np.testing.assert_allclose(named[row], expected[named_ids[row]], atol=2e-4)
            expected[banned] = -np.inf
            order = np.argsort(-expected, kind="stable")[: min(k, np.isfinite(expected).sum())]
            assert ids[row].tolist() == [*order, *[-1] * (k - len(order))]
            np.testing.assert_allclose(best[row], [*expected[order], *[-np.inf] * (k - len(order))], atol=2e-4)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_shortlisted_row_is_the_same_in_any_batch_on_any_threads(cpu, random, precision):
    shortlist, _ = random_shortlist(random, pack_matrix(normal(random, 2000, 256), normal(random, 2000), precision))
    sentences = [shortlist.choices(list(range(n, 30, 1 + n)), []) for n in range(4)]
    x, choices = normal(random, 7, 256), [sentences[n] for n in (0, 0, 0, 1, 2, 2, 3)]
    ids, best, _ = shortlisted_top_k(cpu, x, shortlist, choices, 5)
    fused = [name for name in instruction_sets() if name != "portable"]  # which rounds differently
    for name in fused if cpu.instruction_set in fused else ["portable"]:
        for threads, rows in (1, slice(0, 7)), (2, slice(1, 2)), (3, slice(2, 4)), (2, slice(4, 6)), (1, slice(6, 7)):
            part = shortlisted_top_k(Cpu(name, threads), x[rows], shortlist, choices[rows], 5)
            assert np.array_equal(part[0], ids[rows]) and np.array_equal(part[1], best[rows])


def test_a_shortlist_refuses_what_lies_outside_its_arrays(cpu, random):
    packed = pack_matrix(normal(random, 20, 64), None, "int8")
    good = {"weights": np.zeros((20, 64), np.int8), "offsets": ints([0, 2]), "ids": ints([4, 19]), "first": 1}
    faults = {
        "weights": [np.zeros((19, 64), np.int8), np.zeros((20, 63), np.int8), np.zeros((20, 16), np.float32)],
        "offsets": [ints([0, 3]), ints([2, 0]), ints([-1, 2])],
        "ids": [ints([4, 20]), ints([-1, 4])],
        "first": [0, 21],
    }
    for name, values in faults.items():
        for value in values:
            with pytest.raises(ValueError):
                Shortlist(as_matrix(packed), **good | {name: value})
    shortlist, other = (Shortlist(as_matrix(packed), **good) for _ in range(2))
    for source, also in ([1], []), ([-1], []), ([0], [20]):
        with pytest.raises(ValueError, match="outside"):
            shortlist.choices(source, also)
    for choices in [], [None], [other.choices([0], [])]:
        with pytest.raises(ValueError, match="choices"):
            shortlisted_top_k(cpu, normal(random, 1, 64), shortlist, choices, 1)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_embed_scale_and_place(cpu, random, precision):
    weight, table, tokens, positions = normal(random, 70, 21), normal(random, 3, 21), ints([69, 0, 17]), ints([2, 0, 1])
    packed, x = pack_matrix(weight, None, precision), empty(3, 21)
    cpu.embed(tokens, as_matrix(packed), x)
    cpu.scale(x, 3, x)
    cpu.place(x, positions, table, True)
    rows = (dequantised(packed) if precision == "int8" else weight)[tokens]
    np.testing.assert_allclose(x, rows * [[3], [0], [3]] + table[positions], atol=1e-5)
    with pytest.raises(IndexError):
        cpu.embed(tokens + 1, as_matrix(packed), x)
    with pytest.raises(IndexError):
        cpu.place(x, positions + 1, table, False)


def test_recur(cpu, random):
    x, state, out, sequences = (
        normal(random, 5, 42),
        normal(random, 2, 21),
        normal(random, 5, 21),
        ints([0, 0, 1, 1, 1]),
    )
    cells, expected = state.copy(), out.copy()
    for row, sequence in enumerate(sequences):
        gate = 1 / (1 + np.exp(-x[row, 21:]))
        cells[sequence] = gate * cells[sequence] + (1 - gate) * x[row, :21]
        expected[row] += np.maximum(cells[sequence], 0)
    cpu.recur(x, state, sequences, out)
    np.testing.assert_allclose(out, expected, atol=1e-5)
    np.testing.assert_allclose(state, cells, atol=1e-5)
    with pytest.raises(ValueError, match="outside"):
        cpu.recur(x, state, sequences + 1, out)


@pytest.mark.parametrize("width", [32, 48, 64])
def test_attention_at_the_usual_widths(cpu, random, width):
    query, cache, out = (
        normal(random, 1, 2 * width),
        normal(random, 19, 4 * width).astype(np.float16),
        empty(1, 2 * width),
    )
    cpu.attention(query, cache, View(ints([range(19)]), ints([0]), ints([19]), ints([0])), 2, 0.2, None, out, None)
    keys, values = cache.astype(float).reshape(19, 2, 2, width).transpose(1, 2, 0, 3)
    weights = np.exp(0.2 * query.reshape(2, 1, width) @ keys.mT)
    np.testing.assert_allclose(out.ravel(), (weights / weights.sum(-1, keepdims=True) @ values).ravel(), atol=1e-4)
