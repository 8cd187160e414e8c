"""From raw text to a model folder."""

from heedful.errors import require_extra

require_extra("train", "Training", "torch", "tensorboard", "matplotlib", "lxml")
