"""Where models come from: the folder of installed ones, Mozilla's registry and Hugging Face."""

from heedful.checkpoints.sources.choice import NoModelError, available_pairs, choose_models

__all__ = ["NoModelError", "available_pairs", "choose_models"]
