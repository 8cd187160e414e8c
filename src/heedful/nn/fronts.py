"""What an encoder reads in place of tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Patches(nn.Module):
    """ViT: each patch of a picture is a word, and a learnt token goes before them to gather the class."""

    def __init__(self, features: int, d_model: int) -> None:
        super().__init__()
        self.projection = nn.Linear(features, d_model)
        self.class_token = nn.Parameter(torch.zeros(d_model))

    def forward(self, patches: Tensor, lengths: Tensor | None) -> Tensor:  # [batch, patches, features]
        return torch.cat([self.class_token.expand(len(patches), 1, -1), self.projection(patches)], 1)


class Frames(nn.Module):
    """Whisper: two convolutions over three frames of a spectrogram. The second skips every other place."""

    def __init__(self, features: int, d_model: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(3 * features, d_model), nn.Linear(3 * d_model, d_model)

    def forward(self, x: Tensor, lengths: Tensor | None) -> Tensor:  # [batch, frames, features]
        for convolution, stride in (self.first, 1), (self.second, 2):
            if lengths is not None:
                x = x * (torch.arange(x.size(1), device=x.device) < lengths[:, None])[..., None]
            threes = functional.pad(x, (0, 0, 1, 1)).unfold(1, 3, stride).mT.flatten(-2)
            x = functional.gelu(convolution(threes))
        return x


FRONTS = {"patches": Patches, "frames": Frames}
