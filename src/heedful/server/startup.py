"""The models that a server starts with, and the pairs that it offers."""

import logging
from collections.abc import Sequence
from pathlib import Path

from heedful.checkpoints import open_checkpoint
from heedful.core.errors import HeedfulError
from heedful.core.languages import Pair, is_same
from heedful.translation.backends import Runtime
from heedful.translation.model import LoadedModel
from heedful.translation.routing.library import Library
from heedful.translation.routing.router import PIVOT, Router
from heedful.translation.translator import Translator

log = logging.getLogger(__name__)

USUAL_TARGETS = ["de", "fr", "ro"]  # if the operator chooses nothing
MOST_WARMED = 16  # of named models' pairs, which may be thousands


def start(
    names: Sequence[str],
    languages: Sequence[str],
    asked: Pair,
    download: bool,
    runtime: Runtime,
    memory: Sequence[Path] | None = None,
) -> tuple[Translator, list[Pair]]:
    named = [LoadedModel(each, *runtime.load(each)) for each in map(open_checkpoint, dict.fromkeys(names))]
    library = Library(runtime) if languages or download or not named else None
    translator = Translator(router := Router(named, library, asked), {"memory": memory})
    if memory:
        translator.holdings.insists = False  # it is for some of the pairs that are served

    def warm(source: str | None, target: str | None) -> None:
        """So that the first callers wait neither for a download nor for calibration."""
        translator.guide({"source": source, "target": target}).loaded()

    for model in named:
        if not all((pair.source or asked.source) and (pair.target or asked.target) for pair in model.checkpoint.pairs):
            log.warning(
                "warning: %s does not name its languages, so they are not listed. Give --from and --to", model.name
            )
    for pair in router.named_pairs[:MOST_WARMED]:
        warm(pair.source, pair.target)
    if not named and (asked.source or asked.target):
        warm(asked.source, asked.target)
    elif not (named or languages):
        for target in USUAL_TARGETS:
            warm(PIVOT, target)
    for language in (each for each in languages if not is_same(each, PIVOT)):
        failures = []
        for way in [(language, PIVOT), (PIVOT, language)]:
            try:
                warm(*way)
            except HeedfulError as error:
                failures.append(error)
        if len(failures) == 2:
            raise failures[0]
        for failure in failures:
            log.warning(f"warning: {language} is served one way only: {failure}")
    if library:
        library.download = download

    def is_offered(pair: Pair) -> bool:
        return all(
            any(is_same(side or "", code) for code in [PIVOT, *languages]) for side in (pair.source, pair.target)
        )

    offered = router.all_pairs(is_offered if languages and not download else None)
    return translator, offered
