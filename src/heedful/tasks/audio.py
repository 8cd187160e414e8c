"""From a recording to the log-mel spectrogram that Whisper reads."""

import io
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from heedful.checkpoints.config import Config
from heedful.errors import HeedfulError, UsageError, first_line, require_extra
from heedful.files import is_pipe

require_extra("audio", "Reading sound", "soundfile", "soxr")

import soundfile  # type: ignore[import-untyped]  # noqa: E402
import soxr  # type: ignore[import-untyped]  # noqa: E402

log = logging.getLogger(__name__)

SoundInput: TypeAlias = str | os.PathLike[str] | bytes | tuple[NDArray[Any], int]
Samples: TypeAlias = NDArray[np.float32]

MOST_HOURS = 4
LOWEST_RATE, HIGHEST_RATE = 1000, 768_000
MOST_CHANNELS = 64  # of an array. More means that it lies on its side
LOUDEST = 100  # times full scale. Beyond it, the samples are integers that nobody scaled
BLOCK = 1 << 18  # samples in memory at once, over all channels
UNKNOWN_LENGTH = 2**63 - 1  # as libsndfile says it
FFMPEG = "ffmpeg -i INPUT -ar 16000 sound.flac"
CONVERT = f"Convert it with: {FFMPEG}"
# The first bytes of MP4 and M4A, bare AAC, WebM and Matroska, AVI, and Windows Media.
_NEEDS_FFMPEG = re.compile(rb"....ftyp|\xff[\xf0\xf1\xf8\xf9]|\x1a\x45\xdf\xa3|RIFF....AVI |\x30\x26\xb2\x75", re.S)
# libsndfile shortens a cut file's length to what is there, and says so only in its log.
_LOGGED_SIZE = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.M)


def read_sound(source: SoundInput, rate: int) -> Samples:
    """Mono, at `rate` samples a second, with full scale at 1."""
    if isinstance(source, tuple) and len(source) == 2:
        _check_rate(source[1], "the sound")
        return _resampled(_array_blocks(*source), source[1], rate, "the sound")
    if isinstance(source, bytes):
        return _read_file(_Bytes(source), rate, "the sound")
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"sound must be a path, bytes or a pair of (samples, rate), not {type(source).__name__}")
    path = Path(source)
    try:
        if is_pipe(path):
            raise HeedfulError(f"{path} is a pipe or a device. Save the sound in a file")
        with path.open("rb", buffering=0) as file:
            return _read_file(file, rate, str(path))
    except OSError as error:
        raise HeedfulError(f"{path}: {error.strerror}. Give the path of a sound file") from None


def _check_rate(rate: object, name: str) -> None:
    if not isinstance(rate, int | float | np.integer) or not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise HeedfulError(f"{name} has a sample rate of {rate!r:.30}. Use {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz")


def _check_length(frames: int, rate: int, name: str) -> None:
    if frames / rate > MOST_HOURS * 3600:
        raise HeedfulError(f"{name} is longer than {MOST_HOURS} hours. Split it")


def _array_blocks(given: NDArray[Any], rate: int) -> Iterator[NDArray[np.floating]]:
    try:
        samples = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"the samples must be a NumPy array ({first_line(error)})") from None
    kind, bits = samples.dtype.kind, 8 * samples.dtype.itemsize
    if kind != "f" and (kind not in "iu" or bits > 32):  # no recording has 64 bits, so its scale would be a guess
        raise UsageError(f"the samples must be floats, or integers of 8, 16 or 32 bits, not {samples.dtype}")
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or not 0 < samples.shape[1] <= MOST_CHANNELS:
        raise UsageError(f"the samples must be [samples] or [samples, channels], not {list(samples.shape)}")
    _check_length(len(samples), rate, "the sound")
    step = BLOCK // samples.shape[1]
    for start in range(0, len(samples), step):
        block = samples[start : start + step]
        yield block if kind == "f" else block / 2.0 ** (bits - 1) - (kind == "u")


class _Bytes(io.BytesIO):
    def seek(self, offset: int, whence: int = 0, /) -> int:
        """A damaged header can point anywhere, and an exception in libsndfile's callback would only be printed."""
        with suppress(ValueError, OverflowError):
            super().seek(offset, whence)
        return self.tell()


class _Decoder(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after every block, and each seek leaves a click in an MP3."""
        return False


def _read_file(file: BinaryIO, rate: int, name: str) -> Samples:
    if not (start := file.read(12)):
        raise HeedfulError(f"{name} is empty. Copy or record it again")
    if _NEEDS_FFMPEG.match(start):
        raise HeedfulError(f"{name} is M4A, AAC, WMA or video, which Heedful cannot decode. {CONVERT}")
    has_mp3_length = _has_mp3_length(file, start)
    file.seek(0)
    try:
        # Read through Python's callbacks, a file would swallow Ctrl-C. The copy is libsndfile's to close.
        decoder = _Decoder(file if isinstance(file, _Bytes) else os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        raise HeedfulError(f"{name} is damaged, or is not WAV, FLAC, MP3 or Ogg sound. {CONVERT}") from None
    with decoder:
        _check_rate(decoder.samplerate, name)
        is_known = has_mp3_length if decoder.format == "MP3" else decoder.frames != UNKNOWN_LENGTH
        promised = decoder.frames if is_known else 0
        _check_length(promised, decoder.samplerate, name)
        return _resampled(_file_blocks(decoder, file, promised, name), decoder.samplerate, rate, name)


def _has_mp3_length(file: BinaryIO, start: bytes) -> bool:
    """Unless the first frame states it, the decoder guesses the length, and may be out several times over."""
    tag_size = 10 + sum(byte << 7 * n for n, byte in enumerate(start[9:5:-1])) if start.startswith(b"ID3") else 0
    file.seek(tag_size)
    return bool(re.search(rb"Xing|Info", file.read(48)))


def _file_blocks(decoder: _Decoder, file: BinaryIO, promised: int, name: str) -> Iterator[Samples]:
    frames = 0
    try:
        while len(block := decoder.read(BLOCK // decoder.channels, "float32", always_2d=True)):
            frames += len(block)
            yield block
    except soundfile.LibsndfileError:
        raise HeedfulError(f"{name} is damaged or cut short. Copy it again. To keep what is left: {FFMPEG}") from None
    seconds = frames / decoder.samplerate
    # The decoder stops at the first of two joined files, and where it guessed that an MP3 would end.
    if decoder.format in ("MP3", "OGG") and _has_more_sound(file):
        raise HeedfulError(f"{name} can be decoded only as far as {seconds:.1f} s, though it goes on. {CONVERT}")
    if frames and (frames < promised or _is_logged_as_cut(decoder.extra_info)):
        log.warning("%s seems to be cut short: it ends after %.1f s. Copy it again if there was more", name, seconds)


def _has_more_sound(file: BinaryIO) -> bool:
    """Whether the decoder has left more unread than padding and tags."""
    rest = file.read(1 << 16).lstrip(b"\0")
    return len(rest) > 2048 and not rest.startswith((b"TAG", b"APETAGEX", b"LYRICSBEGIN"))  # more than a last frame


def _is_logged_as_cut(notes: str) -> bool:
    sizes = [(int(said), int(found)) for said, found in _LOGGED_SIZE.findall(notes)]
    unmet = [said for said, found in sizes if said > found + 8]  # some writers count a chunk's own header
    return "lacks an end-of-stream bit" in notes or any(not _is_placeholder(size) for size in unmet)


def _is_placeholder(size: int) -> bool:
    """A program that writes to a pipe cannot go back to fill the size in, so it claims about 2 or 4 GiB."""
    return min(abs(size - 2**31), abs(size - 2**32)) <= 2**16


def _resampled(blocks: Iterable[NDArray[np.floating]], own_rate: int, rate: int, name: str) -> Samples:
    """`blocks` are [frames, channels]."""
    resampler = soxr.ResampleStream(own_rate, rate, 1) if own_rate != rate else None
    sound, frames, was_cancelled = bytearray(), 0, False  # it grows in place, where a list would have to be copied
    for block in blocks:
        frames += len(block)
        _check_length(frames, own_rate, name)
        if not np.isfinite(peak := np.abs(block).max()):
            raise HeedfulError(f"{name} has samples that are NaN or infinite. Repair it")
        if peak > LOUDEST:
            raise HeedfulError(f"{name} has samples as large as {peak:g}. Scale them to lie between -1 and 1")
        channels = np.ascontiguousarray(block.T, np.float32)
        mono, powers = channels.mean(0), np.square(channels).mean(1)
        if np.square(mono).mean() < powers.mean() / 100:
            mono, was_cancelled = channels[powers.argmax()], True
        sound += (resampler.resample_chunk(mono) if resampler else mono).tobytes()
    if not frames:
        raise HeedfulError(f"{name} holds no samples. Copy or record it again")
    if resampler:
        sound += resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes()
    if was_cancelled:
        log.warning("%s has channels in opposite phase, which cancel out. Only the loudest is used there", name)
    return np.frombuffer(sound, np.float32)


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
        if len(samples) < self._chunk:
            samples = np.pad(samples, (0, self._chunk - len(samples)))
        mel = np.empty((len(samples) // self.hop, self.bins), np.float32)
        width, last = len(self._window), len(samples) - 1
        for first in range(0, len(mel), 1000):
            block = mel[first : first + 1000]
            # A frame is centred on its time, and sees the sound mirrored beyond either end.
            times = first * self.hop - width // 2 + np.arange((len(block) - 1) * self.hop + width)
            frames = sliding_window_view(samples[last - abs(last - abs(times))], width)[:: self.hop]
            power = np.abs(np.fft.rfft(frames * self._window)) ** 2  # [frames, frequencies]
            block[:] = np.log10(np.maximum(power @ self._filters, 1e-10))
        np.maximum(mel, mel.max() - 8, out=mel)  # 80 dB below the loudest counts as silence
        mel /= 4
        mel += 1
        return mel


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
