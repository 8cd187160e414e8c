"""From raw text to a model folder."""

from heedful.core.errors import require_extra

require_extra("train", "Training", "torch", "tensorboard", "matplotlib")
