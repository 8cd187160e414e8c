"""One step of learning, shared among passes and processes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from heedful.checkpoints import Tokens
from heedful.core.errors import HeedfulError
from heedful.nn import Transformer
from heedful.training.batches import Pairs, by_tokens, collate, passes
from heedful.training.corpus import Corpus
from heedful.training.dropout import SharedDropout
from heedful.training.hardware import Hardware
from heedful.training.loss import smoothed_cross_entropy
from heedful.training.optimisers import Optimisers
from heedful.training.recipe import Recipe


def new_model_weights(model: Transformer, recipe: Recipe) -> None:
    """With `zero_outputs` every layer starts as the identity, which lets a high rate work from the first steps."""
    for name, weight in model.named_parameters():
        if recipe.zero_outputs and name.endswith(("attention.output.weight", "outer.weight")):
            torch.nn.init.zeros_(weight)


@contextmanager
def _naming_the_cure() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "can't allocate memory" not in str(error):
            raise
        raise HeedfulError("out of memory. Go on with fewer tokens at once, such as --set pass_tokens=1000") from None


class Learner:
    def __init__(
        self,
        model: Transformer,
        recipe: Recipe,
        tokens: Tokens,
        hardware: Hardware,
        new_rows: Mapping[str, Sequence[int]],
    ) -> None:
        self.model, self.recipe, self.tokens, self.hardware = model.to(hardware.device), recipe, tokens, hardware
        self.dtype = hardware.dtype(recipe.precision)
        self.pass_tokens = recipe.pass_tokens or (4096 if hardware.device.type == "cpu" else 8192)
        self.dropout = SharedDropout(model)
        self.optimisers = Optimisers(model, recipe, self.dtype, new_rows)

    def _loss(self, corpus: Corpus, pairs: Pairs, smoothing: float) -> Tensor:
        model, device = self.model, self.hardware.device
        batch = collate(corpus, pairs, self.tokens, device)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            memory = model.encode(batch.source, batch.source_lengths)
            x = model.decode(batch.target, memory, batch.source_lengths).flatten(0, 1).index_select(0, batch.real)
            x = model.before_output(x)
            return smoothed_cross_entropy(x, model.output_weight, model.output_bias, batch.labels, smoothing)

    def learn(self, corpus: Corpus, pairs: Pairs, step: int, epoch: int, rate: float) -> tuple[float, int]:
        """Gives the loss for each token, and the target tokens. If it gives NaN, no weight has changed."""
        recipe, hardware, gradient = self.recipe, self.hardware, self.optimisers.gradient
        count = int(corpus.lengths(pairs)[:, 1].sum())  # of the whole batch, whoever computes which part
        # Text that the model has never seen needs no dropout, so it may rise with the epochs.
        dropout = self.model.spec.dropout * min(1, (epoch + 1) / max(recipe.dropout_ramp_epochs, 1))
        self.model.train()
        gradient.zero_()
        total = gradient.new_zeros(())
        for index, part in enumerate(passes(corpus, pairs, self.pass_tokens, hardware.ranks)):
            if index % hardware.ranks == hardware.rank and len(part):
                seed = int(np.random.SeedSequence([recipe.seed, step, index]).generate_state(1)[0])
                self.dropout.prepare(dropout, seed, hardware.device)
                with _naming_the_cure():
                    loss = self._loss(corpus, part, recipe.label_smoothing) / count
                    loss.backward()
                total += loss.detach()

        mean, norm = float(hardware.sum(total)), float(hardware.sum(gradient).dot(gradient).sqrt())
        if not math.isfinite(mean + norm):
            return math.nan, count
        if 0 < recipe.clip_norm < norm:
            gradient *= recipe.clip_norm / norm
        self.optimisers.step(rate)
        return mean, count

    @torch.no_grad()
    def cross_entropy(self, corpus: Corpus) -> float:
        """For each token, with no smoothing: the logarithm of the perplexity."""
        self.model.eval()
        pairs = np.arange(len(corpus))
        total = sum(
            float(self._loss(corpus, part, 0.0)) for part in by_tokens(corpus, pairs, self.pass_tokens // 2 + 1)
        )
        return total / int(corpus.lengths(pairs)[:, 1].sum())
