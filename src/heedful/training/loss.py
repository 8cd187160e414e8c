"""Section 5.4: cross-entropy with label smoothing, without ever holding a whole batch's logits."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

CPU_ROWS, GPU_ROWS = 256, 4096  # logits made at once. On a CPU they should stay in its cache


def smoothed_cross_entropy(x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, smoothing: float) -> Tensor:
    """The sum over rows of the cross-entropy of softmax(x Wᵀ + b)."""
    device = x.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype
    with torch.autocast(device, enabled=False):
        return _Loss.apply(x, weight, bias, labels, smoothing, dtype, torch.is_grad_enabled())


class _Loss(torch.autograd.Function):
    """The gradient of the logits is softmax minus the smoothed label, so it is found on the way forward."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
        dtype: torch.dtype,
        learn: bool,
    ) -> Tensor:
        low_x, low_weight, low_bias = x.to(dtype), weight.to(dtype), None if bias is None else bias.to(dtype)
        x_gradient, weight_gradient = torch.empty_like(low_x), torch.zeros_like(weight)
        bias_gradient = None if bias is None else torch.zeros_like(bias)
        loss, rows = weight.new_zeros(()), CPU_ROWS if x.is_cpu else GPU_ROWS
        for chunk in (slice(first, first + rows) for first in range(0, len(x), rows)):
            logits, label = functional.linear(low_x[chunk], low_weight, low_bias), labels[chunk, None]
            p = logits.softmax(-1)
            log_sum_exp = logits.amax(-1).to(loss.dtype) - p.amax(-1).to(loss.dtype).log()
            loss += log_sum_exp.sum() - (1 - smoothing) * logits.gather(1, label).sum(dtype=loss.dtype)
            if not learn:
                continue
            error = p.scatter_(1, label, (p.gather(1, label).to(loss.dtype) - (1 - smoothing)).to(dtype))
            torch.mm(error, low_weight, out=x_gradient[chunk])
            weight_gradient += error.T @ low_x[chunk]
            if bias_gradient is not None:
                bias_gradient += error.sum(0, dtype=loss.dtype)

        # The smoothing's share is the same for every token, so it takes sums in place of a pass over the logits.
        share, x_sum, weight_sum = smoothing / len(weight), x.sum(0, dtype=loss.dtype), weight.sum(0)
        loss -= share * (x_sum @ weight_sum + (0 if bias is None else len(x) * bias.sum()))
        x_gradient = x_gradient - share * weight_sum
        weight_gradient -= share * x_sum
        if bias_gradient is not None:
            bias_gradient -= share * len(x)
        ctx.gradients = x_gradient, weight_gradient, bias_gradient
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if each is None else each * scale for each in ctx.gradients), None, None, None, None
