"""The parts of training: loss, schedule, optimiser, batches, vocabulary and recipes."""

import itertools

import numpy as np
import pytest
import torch
from folders import save_marian, save_t5
from helpers import SENTENCES, T5_SMALL
from torch.nn import functional

from heedful import HeedfulError
from heedful.checkpoints import open_checkpoint
from heedful.core.spec import PRESETS, Spec, weight_shapes
from heedful.training import batches, sizing
from heedful.training.corpus import Corpus, write_corpus
from heedful.training.dropout import SharedDropout
from heedful.training.loss import smoothed_cross_entropy
from heedful.training.optimisers import Muon, learning_rate
from heedful.training.recipe import load_recipe
from heedful.training.vocabulary import add_letters, learn_vocabulary


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("size", [1, 300])
@pytest.mark.parametrize("biased", [False, True])
def test_the_loss_and_its_gradient_match_torch(smoothing, size, biased):
    torch.manual_seed(0)
    x, weight, bias = (torch.randn(s, dtype=torch.float64, requires_grad=True) for s in [(600, 9), (51, 9), (51,)])
    labels, inputs, bias = torch.randint(51, (600,)), [x, weight, bias][: 2 + biased], bias if biased else None
    ours = smoothed_cross_entropy(x * size, weight, bias, labels, smoothing) / 7
    logits = functional.linear(x * size, weight, bias)
    theirs = functional.cross_entropy(logits, labels, label_smoothing=smoothing, reduction="sum") / 7
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs))


def test_the_loss_in_bfloat16_is_close():
    torch.manual_seed(0)
    x, weight, labels = torch.randn(300, 16), torch.randn(99, 16, requires_grad=True), torch.randint(99, (300,))
    exact = smoothed_cross_entropy(x, weight, None, labels, 0.1)
    with torch.autocast("cpu", torch.bfloat16):
        rough = smoothed_cross_entropy(x, weight, None, labels, 0.1)
    (right,), (near,) = torch.autograd.grad(exact, weight), torch.autograd.grad(rough, weight)
    assert 0 < abs(rough / exact - 1) < 0.002 and (near - right).norm() < 0.02 * right.norm()


def test_the_base_rate_is_equation_3():
    recipe = load_recipe("base")
    for step in (1, 100, 3999, 4000, 4001, 100_000):
        expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert learning_rate(recipe, 512, step, progress=0.5) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "steps", "averaged"), [("base", 100_000, 5), ("big", 300_000, 20)])
def test_base_and_big_are_the_papers(name, steps, averaged):
    r = sizing.sized(load_recipe(name), target_tokens=10**8, work=1)
    assert Spec(**r.model) == PRESETS[name]
    assert (r.optimiser, r.beta1, r.beta2, r.epsilon, r.weight_decay, r.clip_norm) == ("adam", 0.9, 0.98, 1e-9, 0, 0)
    assert (r.steps, r.batch_tokens, r.label_smoothing, r.average_last) == (steps, 25_000, 0.1, averaged)


def test_quick_grows_only_with_both_text_and_time():
    def width(tokens, work):
        return sizing.sized(load_recipe("quick"), tokens, work).model["d_model"]

    assert width(10**5, 10**5) == width(10**9, 10) < width(10**9, 500) < width(10**9, 10**5)


def test_a_recipe_file_extends_a_shipped_one_and_set_comes_on_top(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('extends = "base"\r\nepochs = 2\r\n[model]\r\nheads = 4\r\n', encoding="utf-8-sig")
    recipe = load_recipe(str(path), ["d_ff=99", "search.beam=2", "optimiser=muon"], seed=7, minutes=None)
    assert (recipe.epochs, recipe.steps, recipe.seed, recipe.optimiser) == (2, None, 7, "muon")
    assert (recipe.model["heads"], recipe.model["d_ff"], recipe.model["d_model"]) == (4, 99, 512)
    assert recipe.search == {"beam": 2}
    path.write_text("[model]\nhaeds = 4\n")
    with pytest.raises(HeedfulError, match=r"mine\.toml: model has no setting haeds"):
        load_recipe(str(path))


@pytest.mark.parametrize(
    "change", ["colour=red", "model.colour=1", "rate=fast", "rate=-1", "dropout=1", "steps", "a.b=1"]
)
def test_a_wrong_setting_is_refused(change):
    with pytest.raises(HeedfulError, match=change.partition("=")[0].removeprefix("model.").partition(".")[0]):
        load_recipe("quick", [change])


def test_muon_matches_torchs():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(8, 20), (8, 20), (20, 8)]]
    ours, theirs = ([weight.clone().requires_grad_() for weight in start] for _ in range(2))
    optimisers = Muon(ours, 0.1, torch.float32), torch.optim.Muon(theirs, 0.01, 0.1, adjust_lr_fn="match_rms_adamw")
    for group in optimisers[0].param_groups:
        group["lr"] = 0.01
    for _ in range(4):
        for mine, its in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            its.grad = mine.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for first, mine, its in zip(start, ours, theirs, strict=True):
        assert (mine - its).norm() < 0.05 * (its - first).norm()  # torch's works in bfloat16


def test_pooled_dropout_drops_its_share_and_keeps_the_mean():
    model = torch.nn.Sequential(torch.nn.Dropout(0.9))
    SharedDropout(model).prepare(0.25, 1, torch.device("cpu"))
    first, second = model(torch.ones(300, 300)), model(torch.ones(300, 300))
    assert float(first.mean()) == pytest.approx(1, abs=0.01)
    assert float(((first == 0) & (second == 0)).float().mean()) == pytest.approx(0.25**2, abs=0.005)
    assert model.eval()(torch.ones(9)).tolist() == [1] * 9


def test_an_epoch_has_each_pair_once_and_can_be_taken_up_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "WINDOW", 300)
    lengths = np.random.default_rng(0).integers(1, 30, 1001)
    write_corpus(tmp_path / "c", (([n] * length, [n] * (length + 1)) for n, length in enumerate(lengths.tolist())))
    corpus = Corpus(tmp_path / "c")
    stream = list(itertools.islice(batches.batches_from(corpus, 400, 1, batches.Position()), 100))
    epochs = [[pairs for pairs, position in stream if position.epoch == epoch] for epoch in (0, 1)]
    for epoch in epochs:
        assert sorted(np.concatenate(epoch)) == list(range(1001))
        assert all(330 < (lengths[pairs] + 1).sum() < 470 and np.ptp(lengths[pairs]) < 12 for pairs in epoch)
    assert epochs[0][0].tolist() != epochs[1][0].tolist()
    for (_, position), (following, _) in itertools.pairwise(stream):
        assert next(batches.batches_from(corpus, 400, 1, position))[0].tolist() == following.tolist()
    assert corpus.padded(np.array([7]), 1, -1).tolist() == [[7] * (lengths[7] + 1)]


def test_no_character_is_unknown_to_a_new_vocabulary():
    tokenizer = learn_vocabulary(zip(SENTENCES, SENTENCES, strict=True), 400)
    for text in ["Łódź 🥖 東京", "5 m² … ﬁn\xa0!", "<unk> </s> {x}"]:
        assert tokenizer.unknown(target=False) not in tokenizer.encode(text)
        assert tokenizer.decode(tokenizer.encode(text)) == text


@pytest.mark.parametrize("make", [lambda _: T5_SMALL, save_t5, save_marian, lambda f: save_marian(f, separate=True)])
def test_missing_letters_are_added_and_old_ids_keep_their_meaning(tmp_path, make):
    checkpoint, text = open_checkpoint(make(tmp_path)), "Ärger {ÖÇ} " + "".join(map(chr, range(0x4E00, 0x4EA0)))
    old, (spec, weights) = checkpoint.tokenizer, checkpoint.read_weights()
    new = add_letters(old, spec, weights, [(text, text)])
    for target in (False, True):
        assert new.tokenizer.unknown(target=target) not in new.tokenizer.encode(text, target=target)
    assert new.tokenizer.decode(new.tokenizer.encode(text, target=True)) == text
    assert new.tokenizer.encode(SENTENCES[0]) == old.encode(SENTENCES[0])
    assert {name: weight.shape for name, weight in new.weights.items()} == weight_shapes(new.spec)
    first, end = new.rows["embedding.weight"]
    assert end == new.spec.vocab_size and np.array_equal(
        new.weights["embedding.weight"][:first], weights["embedding.weight"][:first]
    )
