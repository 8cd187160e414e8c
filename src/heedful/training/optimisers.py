"""Section 5.3's Adam and its schedule, and Muon, which learns much more from each epoch."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from heedful.training.recipe import Recipe

DECAY_SHARE = 0.6  # of the budget, over which the rate falls to zero
NEW_ROW_RATE = 0.02  # of an embedding's typical size, for each step at the full rate


def learning_rate(recipe: Recipe, d_model: int, step: int, progress: float) -> float:
    """`step` counts from 1. `progress` is the share of the budget that was spent before it."""
    warmup = max(recipe.warmup_steps, 1)
    if recipe.schedule == "paper":  # equation 3
        return recipe.rate * d_model**-0.5 * min(step**-0.5, step * warmup**-1.5)
    return recipe.rate * min(1, step / warmup) * min(1, max(0, 1 - progress) / DECAY_SHARE)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1 (Jordan et al. 2024). [count, rows, columns]."""
    tall = matrices.size(1) > matrices.size(2)
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """torch.optim.Muon takes each matrix alone, in a bfloat16 that most CPUs lack. This takes each shape at once."""

    MOMENTUM = 0.95

    def __init__(self, matrices: Sequence[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": 0, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices = group["params"]
            gradient = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - self.MOMENTUM)
            update = orthogonalised(gradient.lerp_(momentum, self.MOMENTUM).to(self.dtype)).to(gradient.dtype)
            size = 0.2 * math.sqrt(max(matrices[0].shape))  # that of Adam's steps, so that one rate serves both
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(matrices, update.contiguous().unbind(), alpha=-group["lr"] * size)


class Optimisers:
    """All that changes a model's weights. Their gradients lie in one tensor, to be summed and clipped in one go."""

    def __init__(
        self, model: nn.Module, recipe: Recipe, dtype: torch.dtype, new_rows: Mapping[str, Sequence[int]]
    ) -> None:
        named = dict(model.named_parameters())
        sizes = [weight.numel() for weight in named.values()]
        self.gradient = next(model.parameters()).new_zeros(sum(sizes))
        for weight, part in zip(named.values(), self.gradient.split(sizes), strict=True):
            weight.grad = part.view_as(weight)

        matrices = [weight for name, weight in named.items() if weight.ndim == 2 and ".layers." in name]
        others = [weight for name, weight in named.items() if weight.ndim != 2 or ".layers." not in name]
        groups: list[dict[str, Any]] = [{"params": others, "weight_decay": 0.0}]
        if recipe.optimiser == "adam":
            groups.append({"params": matrices, "weight_decay": recipe.weight_decay})
        for name, (first, end) in new_rows.items():
            # New letters have everything to learn, and T5's embeddings are so large that the usual rate moves nothing.
            rows, gradient = named[name].detach()[first:end], named[name].grad
            assert gradient is not None
            rows.grad = gradient[first:end]
            boost = NEW_ROW_RATE * float(named[name].detach()[:first].std()) / recipe.rate
            groups.append({"params": [rows], "weight_decay": 0.0, "boost": boost})
        adam = torch.optim.AdamW(groups, betas=(recipe.beta1, recipe.beta2), eps=recipe.epsilon, fused=True)
        self.each: dict[str, torch.optim.Optimizer] = {"adam": adam}
        if recipe.optimiser == "muon":
            self.each["muon"] = Muon(matrices, recipe.weight_decay, dtype)

    def step(self, rate: float) -> None:
        for optimiser in self.each.values():
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("boost", 1)
            optimiser.step()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{name}.{index}.{key}": value
            for name, optimiser in self.each.items()
            for index, state in optimiser.state_dict()["state"].items()
            for key, value in state.items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for name, optimiser in self.each.items():
            state: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for path, value in tensors.items():
                owner, index, key = path.split(".")
                if owner == name:
                    state[int(index)][key] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
