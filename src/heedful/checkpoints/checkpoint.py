"""What every family's folder is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from heedful.checkpoints.tensors import weight_files
from heedful.checkpoints.tokenizers import Tokenizer
from heedful.core.errors import HeedfulError
from heedful.core.languages import Pair, english_name
from heedful.core.records import check_at_least, check_types
from heedful.core.spec import Spec
from heedful.decoding.protocol import Head, SearchSettings

Weights = dict[str, NDArray[Any]]  # in the float type that they were stored in


@dataclass(frozen=True, kw_only=True)
class Tokens:
    start: int  # the decoder's first input
    end: int
    pad: int

    def __post_init__(self) -> None:
        check_types(self)
        check_at_least(self, 0, "start", "end", "pad")


@dataclass(frozen=True, kw_only=True)
class ModelFolder:
    name: str
    folder: Path
    jobs: Sequence[str] = ("translate",)  # the usual one first
    # The spec comes with the weights, since only they tell which matrices are really shared.
    read_weights: Callable[[], tuple[Spec, Weights]]
    probes: Callable[[], list[list[int]]] = list  # texts that show its outlier channels, if int8 needs those tamed
    files: Sequence[Path] = ()  # what it is read from, if that is not config.json and the usual weight files

    def fingerprint(self) -> list[list[Any]]:
        """Changes when the model does. The change time catches a file that kept its size and date."""
        paths = self.files or [self.folder / "config.json", *weight_files(self.folder)]
        files = [(path.name, path.stat()) for path in paths]
        return [[name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns] for name, stat in files]


@dataclass(frozen=True, kw_only=True)
class Checkpoint(ModelFolder):
    """A model that translates."""

    tokenizer: Tokenizer
    tokens: Tokens
    pairs: Sequence[Pair]
    search: SearchSettings = field(default_factory=SearchSettings)
    # The tokens that lead the source and the target, for a family that is told its languages so.
    language_tags: Callable[[Pair], tuple[list[int], list[int]]] = lambda pair: ([], [])
    alignment_head: Head | None = None  # if one was trained to align. Layer -1 is the last
    tuning: Sequence[str] = ()  # the changes, as for --set, that the default recipe needs to fine-tune it
    shortlist_file: Path | None = None  # Marian's table of each source token's likely translations, maybe gzipped

    @property
    def has_language_tags(self) -> bool:
        return any(self.language_tags(self.pairs[0]))

    def new_pair(self, source: str, target: str) -> Pair:
        """One that it has yet to learn. If it is asked for its own in words, so it is for this."""
        own = self.pairs[0]
        asked = f"{english_name(own.source or '')} to {english_name(own.target or '')}"
        wanted = f"{english_name(source)} to {english_name(target)}"
        prefix = own.prefix.replace(asked, wanted) if own.source and asked in own.prefix else ""
        return Pair(source=source, target=target, prefix=prefix)

    def check_fit(self, spec: Spec) -> None:
        if not spec.translates:
            raise HeedfulError(f"{self.folder}: a translator needs an encoder and a decoder. Restore config.json")
        needed = self.tokenizer.size(target=False), max(self.tokens.start, self.tokens.end) + 1
        if max(needed[0], self.tokens.end + 1) > spec.vocab_size or needed[1] > spec.output_size:
            raise HeedfulError(
                f"{self.folder}: the tokenizer and the special tokens use ids up to {max(needed) - 1}, but the model "
                f"has only {min(spec.vocab_size, spec.output_size)}. Restore the files that belong to these weights"
            )

    def banned_tokens(self, spec: Spec) -> list[int]:
        """Those that write no text, and so would vanish from a translation unseen."""
        beyond = range(self.tokenizer.size(target=True), spec.output_size)
        banned = {self.tokens.pad, *self.tokenizer.unwritable(), *beyond} - {self.tokens.end}
        return sorted(token for token in banned if token < spec.output_size)
