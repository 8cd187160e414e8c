"""The two back ends against the full forward pass, which is the definition."""

import numpy as np
import pytest
import torch
from helpers import backend_for, ints, random_weights, stepped, tiny_spec

from heedful.decoding import NO_PARENT, Want
from heedful.nn.backend import build_model

OPTIONS = [
    {},
    {"norm": "rms"},
    {"norm_first": True},
    {"norm_epsilon": 0.3},
    {"activation": "gelu"},
    {"activation": "gelu_tanh"},
    {"activation": "swish"},
    {"gated": True},
    {"positions": "relative", "relative_buckets": 8, "relative_reach": 9},
    {"attention_bias": True},
    {"feed_forward_bias": False},
    {"output_bias": True},
    {"scale_attention": False},
    {"scale_embeddings": False},
    {"scale_output": True},
    {"target_vocab_size": 50},
    {"tie_output": False},
    {"d_model": 25, "heads": 1, "d_k": 64, "d_v": 80},
]
EVERYTHING = {key: value for options in OPTIONS for key, value in options.items()}


def full_pass(model, source, target):
    with torch.no_grad():
        return model(torch.tensor([source]), torch.tensor([target]))[0].log_softmax(-1).numpy()


@pytest.mark.parametrize("options", [*OPTIONS, EVERYTHING], ids=lambda options: "-".join(options)[:40])
def test_stepping_with_the_cache_equals_the_full_pass(options):
    spec = tiny_spec(**options)
    weights, random = random_weights(spec), np.random.default_rng(1)
    source, target = random.integers(0, 41, 19).tolist(), random.integers(0, 41, 21).tolist()
    expected = full_pass(build_model(spec, weights), source, target)
    for kind in ("torch", "float32"):
        np.testing.assert_allclose(stepped(backend_for(kind, spec, weights), source, target), expected, atol=1e-4)
    assert abs(stepped(backend_for("int8", spec, weights), source, target) - expected).mean() < 0.1 * expected.std()


@pytest.mark.parametrize("kind", ["torch", "float32"])
@pytest.mark.parametrize("options", [{}, EVERYTHING | {"heads": 2}], ids=["paper", "everything"])
def test_rows_may_fork_die_join_and_leave_at_any_step(kind, options):
    spec = tiny_spec(**options)
    weights, random = random_weights(spec), np.random.default_rng(2)
    model, decoder = build_model(spec, weights), backend_for(kind, spec, weights).decoder()
    seen = {}
    attention = model.decoder.layers[1].cross_attention
    attention.register_forward_pre_hook(lambda _, x, named: seen.update(x=x[0], **named), with_kwargs=True)
    sources, rows = {}, []  # a row is its handle and its tokens
    for _ in range(40):
        parents = random.integers(0, len(rows), random.integers(1, 9)).tolist() if rows else []
        rows = [(rows[parent][0], [*rows[parent][1], int(random.integers(41))]) for parent in parents]
        for handle in set(sources) - {handle for handle, _ in rows}:
            decoder.release(handle)
            del sources[handle]
        if not rows or random.random() < 0.4:
            joining = [random.integers(0, 41, random.integers(1, 40)).tolist() for _ in range(2)]
            for handle, source in zip(decoder.admit(joining), joining, strict=True):
                sources[handle] = source
                rows.append((handle, [0]))
                parents.append(NO_PARENT)

        named = ints(random.integers(0, 41, (len(rows), 2)))
        want = Want(best=3, banned=ints([4, 7]), named=named, distribution=True, heads=[(1, 1), (0, 0)])
        step = decoder.step(ints([h for h, _ in rows]), ints(parents), ints([tokens[-1] for _, tokens in rows]), want)
        for row, (handle, tokens) in enumerate(rows):
            expected = full_pass(model, sources[handle], tokens)[-1]
            np.testing.assert_allclose(step.distribution[row], expected, atol=1e-4)
            np.testing.assert_allclose(step.named[row], expected[named[row]], atol=1e-4)
            expected[[4, 7]] = -np.inf
            np.testing.assert_allclose(step.best[row], np.sort(expected)[:-4:-1], atol=1e-4)
            np.testing.assert_allclose(step.best[row], expected[step.best_ids[row]], atol=1e-4)
            with torch.no_grad():
                query, keys = attention.query(seen["x"][0, -1]), attention.key(seen["memory"][0])
                looks = (keys[:, spec.d_k :][:, : spec.d_k] @ query[spec.d_k :][: spec.d_k] * attention.scale).softmax(
                    0
                )
            np.testing.assert_allclose(step.attention[row, 0, : len(looks)], looks, atol=1e-4)
            assert not step.attention[row, :, len(looks) :].any()
