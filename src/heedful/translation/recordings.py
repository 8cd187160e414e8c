"""A recording is heard before it is translated."""

import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from heedful.checkpoints import open_model
from heedful.formats.recordings import Heard
from heedful.speech.audio import open_sound
from heedful.speech.listener import Listener
from heedful.translation.backends import Runtime

WHISPER = "openai/whisper-small"  # the smallest that is fit for languages other than English
RATE = 16_000  # samples a second, for every Whisper

_loading = threading.Lock()


@lru_cache(maxsize=1)
def _listener(model: str, runtime: Runtime) -> Listener:
    folder = open_model(model)
    return Listener(folder, *runtime.load(folder))


def hear(
    recording: Path | bytes,
    name: str,
    language: str | None,
    runtime: Runtime,
    watch: Callable[[Iterable[Any], int], Iterable[Any]] | None,
) -> Heard:
    if isinstance(recording, Heard):
        return recording
    sound = open_sound(recording, RATE, name)  # first, so that a bad file costs no download
    with _loading:
        listener = _listener(WHISPER, runtime)
    return Heard.of(*listener.words_in(sound, language, watch))
