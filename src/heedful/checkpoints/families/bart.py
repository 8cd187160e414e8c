"""BART: the paper's model with learned positions and a norm on the embeddings."""

import numpy as np

from heedful.checkpoints.checkpoint import ModelFolder, Weights
from heedful.checkpoints.config import Config
from heedful.checkpoints.families import fairseq
from heedful.checkpoints.tables import change, match_weights, settle_sharing, with_prefix
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers.vocabulary import TEXT_FILES, probes_of
from heedful.core.spec import Spec

FILES = TEXT_FILES
FIRST_POSITION = 2


def read_spec(config: Config) -> Spec:
    config.require_architecture("BartForConditionalGeneration", "BartModel")
    config.require(normalize_before=False, add_final_layer_norm=False, normalize_embedding=True)
    config.require(static_position_embeddings=False)
    size = config.get("vocab_size", 50265)
    return fairseq.read_spec(config, vocab_size=size, positions="learned", embedding_norm=True, output_bias=True)


def open_folder(name: str, config: Config) -> ModelFolder:
    claimed = read_spec(config)

    def read_weights() -> tuple[Spec, Weights]:
        tensors = with_prefix(read_tensors(config.folder), "model.", but=("lm_head.", "final_logits_bias"))
        tied = config.get("tie_word_embeddings", True)
        spec, tensors = settle_sharing(claimed, tensors, fairseq.TABLE, "model.shared.weight", tied)
        tensors["final_logits_bias"] = tensors.get("final_logits_bias", np.zeros(spec.output_size)).reshape(-1)
        for table in fairseq.POSITION_TABLES:
            change(tensors, table, lambda positions: positions[FIRST_POSITION:])
        unused = ["model.encoder.version", "model.decoder.version"]
        return spec, match_weights(config.folder, spec, tensors, fairseq.TABLE.theirs, unused)

    return ModelFolder(
        name=name, folder=config.folder, jobs=["generate"], read_weights=read_weights, probes=probes_of(config.folder)
    )
