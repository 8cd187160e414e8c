"""What the search and a back end know of each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from heedful.core.arrays import Floats, Ints
from heedful.core.errors import UsageError
from heedful.core.records import check_at_least, check_types

Source = Sequence[int] | Floats  # tokens, or [patches or frames, features]
Head = tuple[int, int]  # a decoder layer, and a head of its cross-attention
# Encoder, decoder and cross-attention, each [layers, heads, queries, keys] if the model has it.
Attentions = tuple[Floats | None, Floats | None, Floats | None]
# A greedy search's tokens, their log-probability, whether the limit cut it, and attention: [steps, heads, source].
Written = tuple[tuple[int, ...], float, bool, Floats | None]

NO_PARENT = -1
WIDEST_BEAM = 1024
MARGIN = 0.8  # in log-probability. The shortcuts give up on whatever is this far behind the best


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """The defaults are the paper's (section 6.1). A model folder may store its own."""

    beam: int = 4
    n_best: int = 1
    length_penalty: float = 0.6
    max_length: int | None = None  # target tokens. If unset, the source's length plus `extra_length`
    extra_length: int = 50

    def __post_init__(self) -> None:
        check_types(self)
        check_at_least(self, 1, "beam", "n_best", "max_length")
        check_at_least(self, 0, "length_penalty", "extra_length")
        for name, most in [("n_best", WIDEST_BEAM), ("beam", WIDEST_BEAM), ("length_penalty", 10)]:
            if getattr(self, name) > most:
                raise UsageError(f"{name} must be at most {most}")
        if self.n_best > self.beam:
            raise UsageError(f"n_best is {self.n_best} but beam is {self.beam}. Widen the beam to {self.n_best}")


class Want(NamedTuple):
    """What a step is to give back. Log-probabilities are over the whole vocabulary, except in the rows below."""

    best: int = 0
    banned: Ints | None = None  # sorted ids that are never among the best
    named: Ints | None = None  # [rows, n] ids to score
    distribution: bool = False
    states: bool = False
    heads: Sequence[Head] = ()
    # These want no named ids, and a back end may leave out of them any token that seems MARGIN behind their best.
    rough_rows: list[int] | None = None
    # A back end with a lexical shortlist may give these only the tokens that their own source allows.
    shortlisted_rows: list[int] | None = None


class Step(NamedTuple):
    best_ids: Ints  # [rows, best], best first. Past the end of the vocabulary the log-probability is -inf
    best: Floats  # [rows, best]
    named: Floats  # [rows, n]
    distribution: Floats | None  # [rows, vocabulary]
    attention: Floats | None  # [rows, heads, longest source], zero past a row's own source
    states: Floats | None = None  # [rows, d_model]: the output layer's input


class Steering(Protocol):
    """Belongs to one search, and draws it towards some examples."""

    def mix(self, states: Floats, best_ids: Ints, best: Floats) -> None:
        """Changes the best tokens of the search's rows, and their log-probabilities, in place."""


class Decoder(Protocol):
    """The state of one running batch. It belongs to one thread."""

    def admit(self, sources: Sequence[Source]) -> list[int]:
        """Encodes the sources, and gives a handle for each. To a decoder alone, a source is a prompt, maybe empty."""

    def step(self, handles: Ints, parents: Ints, tokens: Ints, want: Want) -> Step:
        """Each row adds its token to a row of the last step, or begins (NO_PARENT). Other rows are forgotten."""

    def release(self, handle: int) -> None: ...


class GreedyDecoder(Protocol):
    """A running batch that does by itself what a BeamSearch of one beam would do. It belongs to one thread."""

    def add(
        self,
        source: Source,
        prompt: Sequence[int],
        blanks: Sequence[int],
        end: int,
        limit: int,
        *,
        exact: bool,
        steering: Steering | None = None,
    ) -> int:
        """Gives the search's number. A text of nothing but `blanks` may not end."""

    def advance(self, *, patient: bool) -> list[tuple[int, Written | None]]:
        """Works for a moment, and gives those that are over: None for one that it gave up. Work may go on meanwhile.

        For a `patient` caller it goes on until several are over.
        """

    def cancel(self, number: int) -> None: ...


class Backend(Protocol):
    """A loaded model. It holds no request's state, so threads may share it."""

    precision: str

    @property
    def batch_rows(self) -> int:
        """How many rows a step should have for the best throughput."""

    def decoder(self) -> Decoder: ...

    def greedy_decoder(self, banned: Sequence[int], heads: Sequence[Head]) -> GreedyDecoder | None:
        """If it has a faster way than one step at a time."""

    def encode(self, sources: Sequence[Source]) -> list[Floats]:
        """The encoder's output for each: [positions, d_model]."""

    def read(self, sources: Sequence[Source], targets: Sequence[Sequence[int]]) -> list[Floats]:
        """The output layer's input after each token of each target, which has the start: [tokens, d_model]."""

    def logits(self, x: Floats) -> Floats:
        """For some rows of a stack's output."""

    def attention(self, source: Source, target: Sequence[int]) -> Attentions:
        """`target` has the start. A stack that the model lacks ignores its input."""


def log_softmax(logits: Floats) -> Floats:
    logits = logits - logits.max(-1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))
