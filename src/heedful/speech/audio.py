"""From a recording to one channel of samples, at the rate that a model wants."""

import io
import logging
import os
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from heedful.core.errors import HeedfulError, UsageError, first_line, require_extra
from heedful.core.files import is_pipe
from heedful.speech import ffmpeg
from heedful.speech.sound import Sound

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
LARGEST_HEADER = 1 << 24  # bytes, with a cover picture
UNKNOWN_LENGTH = 2**63 - 1  # as libsndfile says it
FFMPEG = "ffmpeg -i INPUT -ar 16000 sound.flac"
CONVERT = f"Convert it with: {FFMPEG}"
# libsndfile shortens a cut file's length to what is there, and says so only in its log.
_LOGGED_SIZE = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.M)


def read_sound(source: SoundInput, rate: int) -> Samples:
    return open_sound(source, rate)[:]


def open_sound(source: SoundInput, rate: int, name: str = "the sound") -> Sound:
    """Mono, at `rate` samples a second, with full scale at 1. `name` is for bytes."""
    if isinstance(source, tuple) and len(source) == 2:
        _check_rate(source[1], "the sound")
        return _resampled(_array_blocks(*source), source[1], rate, "the sound")
    if isinstance(source, bytes):
        return _read_file(_Bytes(source), source, rate, name)
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"sound must be a path, bytes or a pair of (samples, rate), not {type(source).__name__}")
    path = Path(source)
    try:
        if is_pipe(path):
            raise HeedfulError(f"{path} is a pipe or a device. Save the sound in a file")
        with path.open("rb", buffering=0) as file:
            return _read_file(file, path, rate, str(path))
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
        shapes = f"[samples] or [samples, channels], with at most {MOST_CHANNELS} channels"
        raise UsageError(f"the samples must be {shapes}, not {list(samples.shape)}")
    _check_length(len(samples), rate, "the sound")
    step, silence = BLOCK // samples.shape[1], 1 if kind == "u" else 0
    for start in range(0, len(samples), step):
        block = samples[start : start + step]
        yield block if kind == "f" else block / 2.0 ** (bits - 1) - silence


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


def _read_file(file: BinaryIO, source: Path | bytes, rate: int, name: str) -> Sound:
    if not file.read(1):
        raise HeedfulError(f"{name} is empty. Copy or record it again")
    file.seek(0)
    try:
        # Read through Python's callbacks, a file would swallow Ctrl-C. The copy is libsndfile's to close.
        decoder = _Decoder(file if isinstance(file, _Bytes) else os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        return _read_through_ffmpeg(source, rate, name)
    with decoder:
        _check_rate(decoder.samplerate, name)
        if decoder.frames / decoder.samplerate > MOST_HOURS * 3600 and _is_length_stated(decoder, file):
            _check_length(decoder.frames, decoder.samplerate, name)
        return _resampled(_file_blocks(decoder, file, name), decoder.samplerate, rate, name)


def _read_through_ffmpeg(source: Path | bytes, rate: int, name: str) -> Sound:
    with ffmpeg.decoding(source, name) as decoding:
        if len(header := decoding.output.read(24)) < 24:
            decoding.finish()
            raise HeedfulError(f"{name} holds no samples. Copy or record it again")
        _, start, _, _, own_rate, channels = struct.unpack(">6I", header)
        _check_rate(own_rate, name)
        decoding.output.read(start - len(header))

        def blocks() -> Iterator[Samples]:
            while block := decoding.output.read(BLOCK // channels * channels * 4):
                yield np.frombuffer(block, ">f4", len(block) // 4 // channels * channels).reshape(-1, channels)
            if decoding.finish():
                log.warning("%s seems to be damaged or cut short, so words may be missing. Copy it again", name)

        return _resampled(blocks(), own_rate, rate, name)


def _is_length_stated(decoder: _Decoder, file: BinaryIO) -> bool:
    """Where an MP3 states none, the decoder guesses from its size, and may be out several times over."""
    if decoder.format != "MP3":
        return decoder.frames != UNKNOWN_LENGTH
    place = file.tell()
    file.seek(0)
    resized = _Bytes(file.read(LARGEST_HEADER) + bytes(8192))
    file.seek(place)
    with suppress(soundfile.LibsndfileError):  # a header may be larger still
        return soundfile.info(resized).frames == decoder.frames
    return False


def _file_blocks(decoder: _Decoder, file: BinaryIO, name: str) -> Iterator[Samples]:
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
    is_short = frames < decoder.frames and _is_length_stated(decoder, file)
    if frames and (is_short or _is_logged_as_cut(decoder.extra_info)):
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


def _resampled(blocks: Iterable[NDArray[np.floating]], own_rate: int, rate: int, name: str) -> Sound:
    """`blocks` are [frames, channels]."""
    resampler = soxr.ResampleStream(own_rate, rate, 1) if own_rate != rate else None
    sound, frames, was_cancelled = Sound(), 0, False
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
        sound.append(resampler.resample_chunk(mono) if resampler else mono)
    if not frames:
        raise HeedfulError(f"{name} holds no samples. Copy or record it again")
    if resampler:
        sound.append(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    if was_cancelled:
        log.warning("%s has channels in opposite phase, which cancel out. Only the loudest is used there", name)
    return sound
