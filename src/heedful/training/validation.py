"""BLEU and chrF of weights in memory, translated as `heedful translate --raw` would."""

from collections.abc import Mapping, Sequence

from torch import Tensor

from heedful.checkpoints import Checkpoint, Weights
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend
from heedful.engine import Engine
from heedful.engine.packing import pack_model
from heedful.nn.backend import TorchBackend, build_model
from heedful.training.hardware import Hardware
from heedful.translation.evaluation import metrics
from heedful.translation.translator import Translator


def weights_of(tensors: Mapping[str, Tensor]) -> Weights:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def backend_for(spec: Spec, weights: Weights, hardware: Hardware) -> Backend:
    if hardware.device.type == "cpu":
        return Engine(spec, pack_model(spec, weights, "int8"), hardware.threads)
    return TorchBackend(build_model(spec, weights).to(hardware.device))


def score(checkpoint: Checkpoint, spec: Spec, backend: Backend, pairs: Sequence[Sequence[str]]) -> dict[str, float]:
    sources, references = zip(*pairs, strict=True)
    translator = Translator.of(checkpoint, spec, backend, raw=True, exact=True)
    lines = [result.text for result in translator.translate(sources)]
    used = metrics(checkpoint.pairs[0].target)
    return {name: metric.corpus_score(lines, [references]).score for name, metric in used.items()}
