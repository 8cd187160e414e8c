"""Whisper's job: to write down speech."""

from collections.abc import Generator, Iterable

from heedful.checkpoints import ModelFolder
from heedful.core.errors import HeedfulError
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend
from heedful.formats.recordings import Heard
from heedful.speech.audio import SoundInput, open_sound, read_sound
from heedful.speech.listener import Listener, Utterance
from heedful.tasks.reading import Reader
from heedful.tasks.results import Segment, Transcript, name_of
from heedful.translation.translator import Watch
from heedful.viewer import Attention


class Transcriber:
    def __init__(self, folder: ModelFolder, spec: Spec, backend: Backend) -> None:
        self.listener, self.reader = Listener(folder, spec, backend), Reader(folder, spec)
        self.spectrogram = self.listener.spectrogram

    def transcribe(self, sound: SoundInput, language: str | None) -> Generator[str, None, Transcript]:
        """Yields the text as it goes."""
        languages = self.listener.tags_for(language)
        return _transcript(self.listener.utterances(open_sound(sound, self.spectrogram.rate), languages))

    def heard(self, sound: SoundInput, language: str | None, watch: Watch) -> Heard:
        return Heard.of(*self.listener.words_in(open_sound(sound, self.spectrogram.rate), language, watch))

    def inspect(self, sound: SoundInput, target: str | None, language: str | None) -> Attention:
        listener, rate, name = self.listener, self.spectrogram.rate, name_of(sound, "A sound")
        samples, most = read_sound(sound, rate), self.spectrogram.frames * self.spectrogram.hop
        if not 0 < len(samples) <= most:
            raise HeedfulError(
                f"{name} lasts {len(samples) / rate:.1f} s, and the model attends to {most / rate:.0f} s at a "
                "time. Inspect a part of it"
            )
        mel = self.spectrogram.log_mel(samples)
        tags, words, *_ = listener.listen(mel, listener.tags_for(language), timed=False)
        if target is not None:
            words = self.reader.cut(0, f" {target.strip()}", framed=False)[0]
        ids = self.reader.checked(0, [*listener.habits.start, *tags, *words])
        encoder, decoder, cross = listener.backend.attention(mel, ids)
        assert encoder is not None and decoder is not None and cross is not None
        return Attention.of_sound(name, samples, rate, *self.reader.written_tokens(ids), encoder, decoder, cross)


def _transcript(utterances: Iterable[Utterance]) -> Generator[str, None, Transcript]:
    text, language, segments = "", None, []
    for each in utterances:
        segments.append(Segment(each.text.strip(), each.start, each.end))
        yield (said := each.text if text else each.text.lstrip())
        text, language = text + said, each.language
    return Transcript(text, language, segments)
