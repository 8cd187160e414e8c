"""Which models translate a pair when the user names none."""

import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from heedful.checkpoints.sources import hub, registry
from heedful.checkpoints.sources.defaults import T5_DIRECTIONS, T5_SMALL, default_names, defaults_on_disk
from heedful.checkpoints.sources.directions import Direction, route, summary
from heedful.checkpoints.sources.installed import installed_models
from heedful.checkpoints.sources.network import DownloadError, is_offline
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import base_language, check_code

log = logging.getLogger(__name__)

BRIEF_WAIT = 2.9  # seconds for the registry and Hugging Face together, if models on disk would do
LONG_WAIT = 10  # seconds, if none would


class NoModelError(HeedfulError):
    """No model can be had for a pair. The message lists those that can."""


def choose_models(source: str, target: str, *, download: bool = True) -> list[str]:
    """The name of one model, or of two through English. Nothing is downloaded until they are opened."""
    asked, started = Direction(check_code(source), check_code(target)), time.monotonic()
    if (language := base_language(source)) == base_language(target):
        raise UsageError(f"source and target are both {language}. Name the source with --from (in Python: source)")
    installed = set(installed_models())
    if steps := route(asked, installed):
        return [step.model for step in steps]

    on_disk = _choose(asked, installed, set(), hub.is_cached)
    if is_offline() or not download:
        if on_disk:
            return on_disk
        raise _no_model(asked, ["HEEDFUL_OFFLINE is set"] if is_offline() else [], download=False)

    obstacles: list[str] = []
    listed: Collection[Direction] = ()
    try:
        listed = registry.entries_if_at_hand()
    except registry.RegistryError as error:
        obstacles.append(str(error))
    hub_failures: list[str] = []

    def is_offered(name: str) -> bool:
        if name == T5_SMALL:
            return True
        if not hub_failures:
            seconds = started + (BRIEF_WAIT if on_disk else LONG_WAIT) - time.monotonic()
            try:
                return hub.offers(name, seconds, insist=not on_disk)
            except DownloadError as error:
                hub_failures.append(f"Hugging Face is out of reach ({error})")
        return False

    names = _choose(asked, installed, listed, is_offered)
    obstacles += hub_failures
    if not names:
        raise _no_model(asked, obstacles, download=True)
    if obstacles:
        log.info("Using %s for %s to %s, because %s.", " and then ".join(names), *asked, " and ".join(obstacles))
    return names


def _choose(
    asked: Direction, installed: set[Direction], listed: Collection[Direction], is_offered: Callable[[str], bool]
) -> list[str]:
    if steps := route(asked, installed) or route(asked, installed.union(listed)):
        return [step.model for step in steps]
    names = default_names(asked)
    if name := next(filter(hub.is_cached, names), None) or next(filter(is_offered, names), None):
        return [name]
    if len(asked.steps) == 1:
        return []
    first = _choose(asked.steps[0], installed, listed, is_offered)
    second = _choose(asked.steps[1], installed, listed, is_offered) if first else []
    return first + second if second else []


def available_pairs(*, download: bool) -> list[tuple[str, str]]:
    """Those that one model serves. OPUS-MT has no list, so its models count only once they are on disk."""
    return [(source, target) for source, target in sorted(_available(download))]


def _available(download: bool) -> set[Direction]:
    found = defaults_on_disk().union(installed_models())
    if download and not is_offline():
        found.update(T5_DIRECTIONS)
        with suppress(registry.RegistryError):
            found.update(registry.entries_if_at_hand())
    return found


def _no_model(asked: Direction, obstacles: list[str], *, download: bool) -> NoModelError:
    if download and (unused := registry.why_unused()):
        obstacles = [unused, *obstacles]
    return NoModelError(
        f"no model for {asked.source} to {asked.target} {'can be had' if download else 'is on this machine'}"
        f"{''.join(f', and {obstacle}' for obstacle in obstacles)}. Available: {summary(_available(download))}. "
        f"{'Check the codes' if download else 'Add one with heedful models get'}, or name a model with --model"
    )
