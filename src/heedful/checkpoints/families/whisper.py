"""Whisper: a pre-norm encoder and decoder, with a spectrogram's frames in place of the source's tokens."""

import numpy as np

from heedful.checkpoints.checkpoint import ModelFolder, Weights
from heedful.checkpoints.config import PREPARATION_FILES, Config
from heedful.checkpoints.families import fairseq
from heedful.checkpoints.tables import Table, change, match_weights, settle_output, with_prefix
from heedful.checkpoints.tensors import read_tensors
from heedful.core.spec import Spec, weight_shapes

FILES = ["tokenizer.json", "generation_config.json", *PREPARATION_FILES]
TABLE = Table(
    {
        **fairseq.TABLE.names,
        "embedding": "model.decoder.embed_tokens",
        "output": "proj_out",
        "front.first": "model.encoder.conv1",
        "front.second": "model.encoder.conv2",
    }
)


def read_spec(config: Config) -> Spec:
    config.require_architecture("WhisperForConditionalGeneration", "WhisperModel")
    return fairseq.read_spec(
        config,
        vocab_size=config.get("vocab_size", 51865),
        max_length=config.get("max_target_positions", 448),
        max_source_length=config.get("max_source_positions", 1500),
        front="frames",
        features=config.get("num_mel_bins", 80),
        positions="learned",  # the encoder's are sinusoids, but they are stored
        norm_first=True,
        scale_embeddings=False,  # transformers reads the setting and does not apply it
    )


def open_folder(name: str, config: Config) -> ModelFolder:
    claimed = read_spec(config)

    def read_weights() -> tuple[Spec, Weights]:
        tensors = with_prefix(read_tensors(config.folder), "model.", but=("proj_out.",))
        spec = settle_output(claimed, tensors, TABLE, config.get("tie_word_embeddings", True))
        for convolution in ("front.first.weight", "front.second.weight"):  # stored as [outputs, inputs, frames]
            change(tensors, TABLE.theirs(convolution), lambda weight: weight.swapaxes(1, 2).reshape(len(weight), -1))
        for weight, shape in weight_shapes(spec).items():
            if weight.endswith("key.bias"):  # it would add the same to all of a query's scores
                tensors.setdefault(TABLE.theirs(weight), np.zeros(shape, np.float32))
        return spec, match_weights(config.folder, spec, tensors, TABLE.theirs)

    return ModelFolder(name=name, folder=config.folder, jobs=["transcribe"], read_weights=read_weights)
