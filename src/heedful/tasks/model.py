"""Any of the Transformer's descendants, loaded and ready for its jobs."""

import os
from collections.abc import Generator, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from heedful.checkpoints import Checkpoint, ModelFolder, open_model
from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.results import Translation
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend
from heedful.decoding.sampling import Sampling
from heedful.tasks.chat import Chat, Messages, as_messages, template_of
from heedful.tasks.results import Generated, Guess, Transcript
from heedful.tasks.understanding import Understander
from heedful.tasks.writing import Writer
from heedful.translation.backends import Runtime
from heedful.translation.options import Options, given
from heedful.translation.translator import Translator, Watch
from heedful.viewer import Attention

if TYPE_CHECKING:  # these need extras
    from heedful.speech.audio import SoundInput
    from heedful.tasks.hearing import Transcriber
    from heedful.tasks.images import ImageInput
    from heedful.tasks.seeing import Seer


class Writing(TypedDict, total=False):
    """None, like leaving one out, means the default."""

    max_tokens: int | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    seed: int | None


def _settings(options: Writing) -> tuple[Sampling, int | None]:
    chosen = given(options, Writing)
    max_tokens = chosen.pop("max_tokens", None)
    return Sampling(**chosen), max_tokens


def _texts(texts: str | Iterable[str]) -> list[str]:
    if isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise UsageError(f"expected a text or a list of texts, not {type(texts).__name__}")
    return [texts] if isinstance(texts, str) else list(texts)


def outcome(pieces: Generator[Any, None, Any]) -> Any:
    """What a stream returns at its end."""
    while True:
        try:
            next(pieces)
        except StopIteration as end:
            return end.value


def load(
    model: str | os.PathLike[str],
    *,
    threads: int | None = None,
    precision: str | None = None,
    backend: str | None = None,
    device: str | None = None,
) -> "Model":
    """`model` is a folder or a Hugging Face id."""
    settings: dict[str, Any] = {"threads": threads, "precision": precision, "backend": backend, "device": device}
    runtime, folder = Runtime(**settings), open_model(model)
    return Model(folder, *runtime.load(folder))


class Model:
    """Any number of threads may use one at the same time."""

    def __init__(self, folder: ModelFolder, spec: Spec, backend: Backend) -> None:
        self._folder, self._parts = folder, (folder, spec, backend)
        self.jobs = [job for job in folder.jobs if job != "chat" or template_of(folder.folder)]  # the usual one first

    def _needs(self, job: str) -> None:
        if job not in self.jobs:
            raise HeedfulError(
                f"{self._folder.name} cannot {job}. It can {' and '.join(self.jobs)}. Ask for that, or another model"
            )

    @cached_property
    def _writer(self) -> Writer:
        self._needs("generate")
        return Writer(*self._parts)

    @cached_property
    def _chat(self) -> Chat:
        self._needs("chat")
        return Chat(self._folder.folder, self._writer.reader)

    @cached_property
    def _understander(self) -> Understander:
        self._needs("embed")
        return Understander(*self._parts)

    @cached_property
    def _seer(self) -> "Seer":
        self._needs("classify")
        from heedful.tasks.seeing import Seer

        return Seer(*self._parts)

    @cached_property
    def _transcriber(self) -> "Transcriber":
        self._needs("transcribe")
        from heedful.tasks.hearing import Transcriber

        return Transcriber(*self._parts)

    @cached_property
    def _translator(self) -> Translator:
        self._needs("translate")
        assert isinstance(self._folder, Checkpoint)
        return Translator.of(self._folder, *self._parts[1:])

    @overload
    def generate(self, prompts: str, **options: Unpack[Writing]) -> Generated: ...  # type: ignore[overload-overlap]
    @overload
    def generate(self, prompts: Iterable[str], **options: Unpack[Writing]) -> list[Generated]: ...
    def generate(self, prompts: str | Iterable[str], **options: Unpack[Writing]) -> Generated | list[Generated]:
        """Continues a prompt, or answers it if the model has an encoder. A list runs as a batch, and gives a list."""
        writer = self._writer
        results = writer.write([writer.prompt(*each) for each in enumerate(_texts(prompts))], *_settings(options))
        return results[0] if isinstance(prompts, str) else results

    def chat(self, messages: Messages, **options: Unpack[Writing]) -> Generated:
        """The assistant's next turn. A bare text is one message from the user."""
        prompt = self._chat.prompt(messages)
        return self._writer.write([prompt], *_settings(options))[0]

    def stream(self, prompt: Messages, **options: Unpack[Writing]) -> Generator[str, None, Generated]:
        """The text of `generate`, or of `chat` for a list of messages, piece by piece as it is written."""
        if isinstance(prompt, str):
            tokens = self._writer.prompt(0, prompt)
        else:
            messages = as_messages(prompt)  # first, so that a wrong type is not reported as a job that the model lacks
            tokens = self._chat.prompt(messages)
        return self._writer.stream(tokens, *_settings(options))

    def fill_mask(self, text: str, *, top: int = 5) -> list[list[Guess]]:
        """For each mask in the text, the likeliest tokens."""
        self._needs("fill_mask")
        return self._understander.fill_mask(text, top)

    def embed(self, texts: str | Iterable[str]) -> Floats:
        """A vector for a text, or a row for each of a list."""
        vectors = self._understander.embed(_texts(texts))
        return vectors[0] if isinstance(texts, str) else vectors

    def classify(self, image: "ImageInput", *, top: int = 5) -> list[Guess]:
        return self._seer.classify(image, top)

    def transcribe(self, sound: "SoundInput", *, language: str | None = None) -> Transcript:
        return outcome(self.stream_transcript(sound, language=language))

    def stream_transcript(
        self, sound: "SoundInput", *, language: str | None = None
    ) -> Generator[str, None, Transcript]:
        """The text of `transcribe`, segment by segment."""
        return self._transcriber.transcribe(sound, language)

    def _heard(self, sound: "SoundInput", language: str | None, watch: Watch) -> bytes:
        """For the command line, which writes subtitles from it."""
        return self._transcriber.heard(sound, language, watch)

    def translate(self, texts: Iterable[str], **options: Unpack[Options]) -> list[Translation]:
        """As `Translator.translate`."""
        return self._translator.translate(texts, **options)

    def inspect(
        self, read: Any, output: str | None = None, /, *, source: str | None = None, target: str | None = None
    ) -> Attention:
        """All the model's attention as it reads a text, a picture or a sound, and writes `output` or else its own.

        `source` and `target` are the languages of a translation, and `source` that of a sound.
        """
        if target or self.jobs == ["translate"]:
            return self._translator.inspect(read, output, source=source, target=target)
        return replace(self._inspect(read, output, source), _model=self._folder.name)

    def _inspect(self, read: Any, output: str | None, source: str | None) -> Attention:
        if "transcribe" in self.jobs:
            return self._transcriber.inspect(read, output, source)
        if source:
            raise UsageError(
                "--from (in Python: source) applies to speech, or with --to to a translation. Leave it out"
            )
        if "generate" in self.jobs:
            return self._writer.inspect(read, output)
        if output is not None:
            raise UsageError(f"{self._folder.name} writes no text, so it cannot read a given one. Leave that out")
        return self._seer.inspect(read) if "classify" in self.jobs else self._understander.inspect(read)
