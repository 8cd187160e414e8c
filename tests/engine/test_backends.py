"""The two back ends against the full forward pass, which is the definition."""

import numpy as np
import pytest
import torch
from helpers import backend_for, ints, random_weights, stepped, tiny_spec

from heedful.decoding.protocol import NO_PARENT, Want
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
LATER = [
    {"positions": "learned", "embedding_norm": True},
    {"positions": "none", "output_transform": True},
    {"positions": "rotary", "d_k": 6, "rotary_base": 30.0, "heads": 6, "kv_heads": 2},
    {"attention": "window", "window": 4, "positions": "relative", "relative_buckets": 8, "relative_reach": 9},
    {"attention": "window", "window": 6, "positions": "rotary", "d_k": 6, "kv_heads": 1},
    {"attention": "linear", "kv_heads": 1},
    {"recurrent_decoder": True, "blank_start": True},
    {"recurrent_decoder": True, "norm_first": True, "attention": "linear"},
]


def named(options):
    return "-".join(f"{key}={value}" for key, value in options.items())[:60]


def full_pass(model, source, target):
    with torch.no_grad():
        return model(torch.tensor([source]), torch.tensor([target]))[0].log_softmax(-1).numpy()


@pytest.mark.parametrize("options", [*OPTIONS, EVERYTHING, *LATER], ids=named)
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

        scored = ints(random.integers(0, 41, (len(rows), 2)))
        want = Want(best=3, banned=ints([4, 7]), named=scored, distribution=True, heads=[(1, 1), (0, 0)])
        step = decoder.step(ints([h for h, _ in rows]), ints(parents), ints([tokens[-1] for _, tokens in rows]), want)
        for row, (handle, tokens) in enumerate(rows):
            expected = full_pass(model, sources[handle], tokens)[-1]
            np.testing.assert_allclose(step.distribution[row], expected, atol=1e-4)
            np.testing.assert_allclose(step.named[row], expected[scored[row]], atol=1e-4)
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


@pytest.mark.parametrize("kind", ["torch", "float32"])
@pytest.mark.parametrize("encoder_layers", [0, 2])
@pytest.mark.parametrize("options", LATER, ids=named)
@torch.no_grad()
def test_later_attention_decodes_prompts_and_sources_of_any_length_together(kind, encoder_layers, options):
    spec = tiny_spec(**options, encoder_layers=encoder_layers, max_length=200)
    weights, random = random_weights(spec), np.random.default_rng(3)
    model, decoder = build_model(spec, weights), backend_for(kind, spec, weights).decoder()
    rows, parents = [], []  # a row is its handle, its source or prompt, and its tokens
    for lengths in ([150, 1], [], [], [0 if not encoder_layers else 2, 40, 9], [], [], [], [70], []):
        parents = random.integers(0, len(rows), 4).tolist() if rows else []
        rows = [(*rows[parent][:2], [*rows[parent][2], int(random.integers(41))]) for parent in parents]
        sources = [random.integers(0, 41, length).tolist() for length in lengths]
        for handle, source in zip(decoder.admit(sources) if sources else [], sources, strict=True):
            rows.append((handle, source, [0]))
            parents.append(NO_PARENT)
        handles, tokens = ints([row[0] for row in rows]), ints([row[2][-1] for row in rows])
        step = decoder.step(handles, ints(parents), tokens, Want(distribution=True))
        for ours, (_, source, target) in zip(step.distribution, rows, strict=True):
            inputs = [source, target] if encoder_layers else [source + target]
            expected = model(*(torch.tensor([each]) for each in inputs))[0, -1].log_softmax(-1)
            np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize("options", LATER, ids=named)
def test_both_back_ends_show_the_same_later_attention(options):
    spec, tokens = tiny_spec(**options), list(range(40)) * 2
    ours, theirs = (
        backend_for(k, spec, random_weights(spec)).attention(tokens, tokens[9:]) for k in ("float32", "torch")
    )
    for own, their in zip(ours, theirs, strict=True):
        if own is not None or their is not None:
            np.testing.assert_allclose(own, their, atol=1e-5)
            np.testing.assert_allclose(own.sum(-1), 1, atol=1e-5)
    assert [each is None for each in ours] == [False, spec.recurrent_decoder, False]


@pytest.mark.parametrize("kind", ["torch", "float32"])
@pytest.mark.parametrize("front", ["patches", "frames"])
def test_pictures_and_sounds_of_different_lengths_encode_together_as_alone(kind, front):
    spec, random = tiny_spec(front=front, features=5), np.random.default_rng(4)
    backend = backend_for(kind, spec, random_weights(spec))
    sources = [random.standard_normal((length, 5), np.float32) for length in (7, 70, 12)]
    for together, source in zip(backend.encode(sources), sources, strict=True):
        np.testing.assert_allclose(together, backend.encode([source])[0], atol=1e-5)
