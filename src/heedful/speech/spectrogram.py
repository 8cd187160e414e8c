"""From samples to the log-mel spectrogram that Whisper reads."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from heedful.checkpoints.config import Config
from heedful.speech.audio import LOWEST_RATE, Samples
from heedful.speech.sound import Sound

BLOCK = 1000  # frames at once


class Spectrogram:
    """Whisper's front end, as a model's preprocessor_config.json describes it."""

    def __init__(self, config: Config) -> None:
        config.require(dither=0, do_normalize=False, padding_value=0, padding_side="right")
        config.require(feature_extractor_type="WhisperFeatureExtractor")
        self.rate = _setting(config, "sampling_rate", 16000, LOWEST_RATE, 48000)
        self.hop = _setting(config, "hop_length", 160, 16, 1000)
        self.bins = _setting(config, "feature_size", 80, 1, 512)
        self._chunk = _setting(config, "chunk_length", 30, 1, 600) * self.rate
        self.frames = self._chunk // self.hop
        width = _setting(config, "n_fft", 400, 16, 2048)
        if width % 2:
            raise config.unsupported("n_fft", "It must be even")
        self._window = np.hanning(width + 1)[:-1]  # periodic
        self._filters = _mel_filters(np.fft.rfftfreq(width, 1 / self.rate), self.bins)

    def log_mel(self, samples: Samples) -> NDArray[np.float32]:
        """[frames, bins]. Short sound is padded with silence to `frames`, and long sound is kept whole."""
        return Mel(self, samples)[:]

    def length(self, sound: Sound | Samples) -> int:
        """In samples, with the padding."""
        return max(len(sound), self._chunk)

    def log_power(self, sound: Sound | Samples, first: int, last: int) -> NDArray[np.float32]:
        """A frame is centred on its time, and sees the sound mirrored beyond either end."""
        width, end = len(self._window), self.length(sound) - 1
        times = first * self.hop - width // 2 + np.arange((last - first - 1) * self.hop + width)
        times = end - abs(end - abs(times))
        samples = sound[(low := times.min()) : (high := times.max() + 1)]
        samples = np.pad(samples, (0, high - low - len(samples)))
        frames = sliding_window_view(samples[times - low], width)[:: self.hop]
        power = np.abs(np.fft.rfft(frames * self._window)) ** 2  # [frames, frequencies]
        return np.log10(np.maximum(power @ self._filters, 1e-10)).astype(np.float32)


class Mel:
    """A log-mel spectrogram, sliced like an array. Frames are worked out when they are asked for, and not kept."""

    def __init__(self, spectrogram: Spectrogram, sound: Sound | Samples) -> None:
        self._spectrogram, self._sound = spectrogram, sound
        self._floor = max(block.max() for block in self._blocks(0, len(self))) - 8  # 80 dB below the loudest

    def __len__(self) -> int:
        return self._spectrogram.length(self._sound) // self._spectrogram.hop

    def __getitem__(self, part: slice) -> NDArray[np.float32]:
        first, last, _ = part.indices(len(self))
        mel = np.concatenate([np.empty((0, self._spectrogram.bins), np.float32), *self._blocks(first, last)])
        return np.maximum(mel, self._floor) / 4 + 1

    def _blocks(self, first: int, last: int) -> Iterator[NDArray[np.float32]]:
        for start in range(first, last, BLOCK):
            yield self._spectrogram.log_power(self._sound, start, min(start + BLOCK, last))


def _setting(config: Config, key: str, default: int, least: int, most: int) -> int:
    if not least <= (value := config.get(key, default)) <= most:
        raise config.unsupported(key, f"It must be from {least:,} to {most:,}")
    return value


def _mel_filters(frequencies: NDArray[np.floating], bins: int) -> NDArray[np.float64]:
    """[frequencies, bins]: triangles of equal area, evenly spaced on Slaney's scale up to 8 kHz."""
    # The scale is linear up to 15 mels at 1 kHz. From there, every 27 mels multiply the frequency by 6.4.
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), bins + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    triangles = sliding_window_view(corners, 3)
    return np.stack([np.interp(frequencies, each, [0, 2 / (each[2] - each[0]), 0]) for each in triangles], 1)
