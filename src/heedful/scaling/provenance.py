"""What a shard was translated with, by content, so that it can be compared between machines and between runs."""

from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import file_digest
from pathlib import Path
from typing import Any, cast

from xxhash import xxh3_128, xxh3_128_hexdigest

from heedful.checkpoints.tensors import weight_files
from heedful.translation.model import LoadedModel
from heedful.translation.options import files_named
from heedful.translation.routing.router import Loan, Offer, Router
from heedful.translation.translator import Translator

Languages = tuple[str | None, str | None]
SETTINGS_AND_VOCABULARIES = (".json", ".spm", ".model")


class Witness(Router):
    """Notes each pair of languages that it is asked for, whether or not it has a model."""

    def __init__(self, router: Router) -> None:
        super().__init__(router.named, router.library)
        self.asked: set[Languages] = set()

    def plan(self, source: str | None, target: str | None) -> Sequence[Offer | Loan]:
        self.asked.add((source, target))
        return super().plan(source, target)


class Provenance:
    def __init__(self, translator: Translator) -> None:
        self._router = translator.router
        self._code = _digest(sorted(Path(__file__).parents[1].rglob("*.py")))  # a version number may lag behind it
        self._files = _digest(path for path, _ in files_named(translator.defaults))
        self._models_for = cache(self._find_models)

    def of(self, asked: Iterable[Languages]) -> dict[str, Any]:
        """Each key says, for a message, what differs."""
        models = {pair: self._models_for(*pair) for pair in asked}
        return {"version of Heedful": self._code, "glossary or memory": self._files, "model": models}

    def _find_models(self, source: str | None, target: str | None) -> list[tuple[str, str]]:
        offers = self._router.find(source, target) if self._router.serves(source, target) else []
        return [(offer.model.name, _digest(_files_of(offer.model))) for offer in offers]


def _files_of(model: LoadedModel) -> list[Path]:
    checkpoint, folder = model.checkpoint, model.checkpoint.folder
    beside = sorted(path for path in folder.iterdir() if path.suffix in SETTINGS_AND_VOCABULARIES)
    files = checkpoint.files or [*weight_files(folder), *beside]
    return [*files, checkpoint.shortlist_file] if checkpoint.shortlist_file else [*files]


def _digest(paths: Iterable[Path]) -> str:
    digests = b""
    for path in paths:
        with path.open("rb") as file:
            digests += file_digest(file, cast(Any, xxh3_128)).digest()
    return xxh3_128_hexdigest(digests)
