"""Results as the bytes that `heedful translate` writes. Workers make them, which leaves their parent little to do."""

import json
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from heedful.core.results import Translation, TranslationWarning


@dataclass(frozen=True)
class Piece:
    """The output for a line or a document. Warnings count their lines from the start of the input."""

    content: bytes
    warnings: list[TranslationWarning]
    rows: Sequence[dict[str, Any]] = ()  # for the review page


Pieces = Generator[Piece, None, None]


def line_pieces(results: Iterable[Translation], options: Mapping[str, Any], first: int = 0) -> Pieces:
    for index, result in enumerate(results, first):
        warnings = [replace(warning, line=warning.line + index) for warning in result.warnings]
        if options.get("links"):
            written = _as_json(replace(result, warnings=warnings))
        elif options.get("n_best"):
            written = _as_list(result, index)
        else:
            written = result.text
        rows = [row | {"line": row["line"] + index} for row in getattr(result, "rows", ())]
        yield Piece(written.encode() + b"\n", warnings, rows)


def document_piece(result: Translation, written: bytes, options: Mapping[str, Any]) -> Piece:
    content = _as_json(result).encode() + b"\n" if options.get("links") else written
    return Piece(content, result.warnings, getattr(result, "rows", ()))


def _as_json(result: Translation) -> str:
    return json.dumps({name: value for name, value in asdict(result).items() if name != "rows"}, ensure_ascii=False)


def _as_list(result: Translation, index: int) -> str:
    entries = [(each.text, each.score) for sentence in result.sentences for each in sentence.n_best]
    return "\n".join(f"{index} ||| {text} ||| {score:.6f}" for text, score in entries or [(result.text, 0)])
