"""The image and sound front ends, against transformers' and on the files that people really have."""

import io
import json
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
import soundfile
import soxr
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from transformers import ViTImageProcessorPil, WhisperFeatureExtractor
from transformers.image_transforms import convert_to_rgb
from transformers.image_utils import load_image

from heedful import HeedfulError
from heedful.checkpoints.config import Config
from heedful.speech import audio
from heedful.speech.audio import read_sound
from heedful.speech.spectrogram import Spectrogram
from heedful.tasks.images import ImageReader, read_image

pytestmark = pytest.mark.filterwarnings("error:::PIL", "error:::heedful")

RATE = 16000


@pytest.fixture
def config(tmp_path):
    def write(**settings):
        (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
        return Config(tmp_path, "preprocessor_config.json")

    return write


def pixels(height=45, width=70, channels=3):
    return np.random.default_rng(0).integers(0, 256, (height, width, channels), np.uint8)


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def png_claiming(width, height):
    content = saved(Image.new("1", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    "settings",
    [
        {"size": 32},
        {"size": {"height": 32, "width": 32}, "resample": 3, "image_processor_type": "ViTImageProcessor"},
        {"size": 32, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4], "rescale_factor": 0.004},
        {"size": [32, 32], "image_mean": 0.3, "image_std": 2, "do_center_crop": False},
        {"size": 32, "do_normalize": False},
        {"size": 32, "do_rescale": False},
        {"do_resize": False},
    ],
)
@pytest.mark.parametrize("patch", [8, 5])
def test_patches_are_what_a_convolution_sees_of_transformers_pixels(config, settings, patch):
    image = Image.fromarray(pixels() if "size" in settings else pixels(32, 32))
    expected = ViTImageProcessorPil(**settings)(image, return_tensors="pt").pixel_values
    patches = ImageReader(config(**settings), 32, patch).patches(image)
    assert patches.dtype == np.float32
    assert_allclose(patches, torch.nn.functional.unfold(expected.float(), patch, stride=patch)[0].T, atol=1e-6)


@pytest.mark.parametrize(
    "setting",
    [
        {"do_center_crop": True},
        {"do_pad": True},
        {"size": {"shortest_edge": 224}},
        {"size": 384},
        {"resample": 9},
        {"rescale_factor": 0},
        {"image_mean": [0.5, 0.5]},
        {"image_mean": "imagenet"},
        {"image_std": [1, 0, 1]},
        {"image_processor_type": "DeiTImageProcessor"},
    ],
)
def test_other_image_settings_are_refused_by_name(config, setting):
    with pytest.raises(HeedfulError, match=f"preprocessor_config.json: {next(iter(setting))} = "):
        ImageReader(config(**setting), 224, 16)


def test_a_model_that_does_not_resize_refuses_another_size(config):
    with pytest.raises(HeedfulError, match="Make it 32 x 32"):
        ImageReader(config(do_resize=False), 32, 8).patches(pixels())


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("PNG", mode) for mode in ("RGBA", "P", "1", "LA")),
        *((kind, "RGB") for kind in ("GIF", "BMP", "TIFF", "WEBP", "PPM", "AVIF")),
    ],
)
def test_ordinary_images_are_read_as_transformers_reads_them(tmp_path, kind, mode):
    (path := tmp_path / "misnamed.jpg").write_bytes(saved(Image.fromarray(pixels()).convert(mode), kind))
    for source in (path, str(path), path.read_bytes(), Image.open(io.BytesIO(path.read_bytes()))):
        assert_array_equal(read_image(source), load_image(str(path)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_upright_once(tmp_path, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    Image.fromarray(pixels()).save(path := tmp_path / "a.jpg", exif=exif)
    assert read_image(path).size == ((70, 45) if orientation < 5 else (45, 70))
    assert_array_equal(read_image(read_image(path)), load_image(str(path)))


def test_what_is_transparent_is_white():
    for image in (Image.fromarray(pixels(channels=4)), Image.fromarray(pixels(channels=4)).quantize()):
        content = saved(image, "PNG")
        assert_array_equal(read_image(content), convert_to_rgb(Image.open(io.BytesIO(content)), return_numpy=True))


def test_deep_grey_keeps_its_shades():
    grey = pixels()[..., 0]
    deep = Image.fromarray(grey.astype(np.uint16) * 257)
    floats = Image.fromarray(grey.astype(np.float32) / 255)
    for source in (grey, grey[..., None], *(saved(deep, kind) for kind in ("PNG", "TIFF", "PPM")), floats):
        assert_array_equal(read_image(source), np.dstack([grey] * 3))


def test_an_animation_gives_its_first_frame():
    first, second = Image.new("RGB", (4, 4), "red"), Image.new("RGB", (4, 4), "blue")
    assert_array_equal(read_image(saved(first, "GIF", save_all=True, append_images=[second])), first)


BAD_IMAGES = {
    "empty": (b"", "is empty"),
    "text": (b"<html>Not found</html>", "not a readable image"),
    "postscript": (saved(Image.new("L", (4, 4)), "EPS"), "not a readable image"),
    **{kind: (saved(Image.fromarray(pixels()), kind)[:-900], "cut short") for kind in ("JPEG", "PNG", "GIF", "WEBP")},
    "large enough for Pillow to warn": (png_claiming(10_000, 10_000), "cut short"),
    "too large": (png_claiming(10_001, 10_000), "100,000,000 pixels"),
    "too large for Pillow": (png_claiming(60_000, 60_000), "100,000,000 pixels"),
    "too long": (png_claiming(100_001, 1), "100,000 on a side"),
    "not shades": (saved(Image.new("F", (4, 4), -3), "TIFF"), "8 or 16 bits"),
}


@pytest.mark.parametrize("case", BAD_IMAGES)
def test_a_bad_image_is_named(tmp_path, case):
    content, message = BAD_IMAGES[case]
    (path := tmp_path / "a.png").write_bytes(content)
    with pytest.raises(HeedfulError, match=f"a.png .*{message}"):
        read_image(path)


@pytest.mark.parametrize("source", [pixels() / 255, pixels().transpose(2, 0, 1), pixels()[:0], pixels().ravel(), None])
def test_a_wrong_image_array_is_refused(source):
    with pytest.raises(HeedfulError, match="image"):
        read_image(source)


@pytest.mark.parametrize("read", [read_image, lambda path: read_sound(path, RATE)])
def test_a_missing_file_and_a_folder(tmp_path, read):
    with pytest.raises(HeedfulError, match="gone: No such file"):
        read(tmp_path / "gone")
    with pytest.raises(HeedfulError, match="Is a directory"):
        read(tmp_path)


def tone(seconds=1, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * 440 * time) * np.sin(np.pi * time / seconds)).astype(np.float32)


def noise(seconds):
    return np.random.default_rng(0).normal(0, 0.1, round(seconds * RATE)).astype(np.float32)


def recorded(samples, kind="WAV", rate=RATE, **options):
    soundfile.write(file := io.BytesIO(), samples, rate, format=kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "subtype", "rate", "channels", "tolerance"),
    [
        ("WAV", "PCM_16", 16000, 1, 1e-4),
        ("WAV", "PCM_U8", 8000, 1, 2e-2),
        ("WAV", "FLOAT", 96000, 2, 1e-4),
        ("WAVEX", "PCM_24", 48000, 6, 1e-4),
        ("AIFF", "PCM_16", 11025, 1, 1e-4),
        ("FLAC", "PCM_16", 44100, 2, 1e-4),
        ("MP3", None, 44100, 2, 2e-2),
        ("OGG", "VORBIS", 22050, 1, 2e-2),
        ("OGG", "OPUS", 48000, 1, 5e-2),
    ],
)
def test_every_format_gives_the_same_tone(tmp_path, caplog, capfd, kind, subtype, rate, channels, tolerance):
    gains = np.arange(1, channels + 1)
    content = recorded(np.outer(tone(rate=rate), gains / gains.mean()), kind, rate, subtype=subtype)
    (path := tmp_path / "misnamed.raw").write_bytes(content)
    for source in (path, content):
        samples = read_sound(source, RATE)
        assert samples.dtype == np.float32
        assert_allclose(samples, tone(), atol=tolerance)
    assert not caplog.messages and not capfd.readouterr().err


def test_blocks_leave_no_seams(monkeypatch):
    content = recorded(noise(3), "MP3", 44100)
    whole = soxr.resample(soundfile.read(io.BytesIO(content), dtype="float32")[0], 44100, RATE)
    monkeypatch.setattr(audio, "BLOCK", 1000)
    assert_allclose(read_sound(content, RATE), whole, atol=1e-6)


def test_memory_follows_the_result_and_not_the_file(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros((60 * 48000, 4), np.int16), 48000)
    tracemalloc.start()
    try:
        samples, (_, peak) = read_sound(path, RATE), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < samples.nbytes + 8_000_000  # decoded whole, it would take 46 MB


def test_arrays_of_every_kind():
    for samples in [
        tone().astype(np.float64),
        tone().tolist(),
        np.stack([2 * tone(), 0 * tone()], 1),
        (tone() * 2**15).astype(np.int16),
        (tone() * 2**31).astype(np.int32),
        (tone() * 128 + 128).astype(np.uint8),
    ]:
        assert_allclose(read_sound((samples, RATE), RATE), tone(), atol=1 / 128)
    assert_allclose(read_sound((tone(rate=44100), 44100), RATE), tone(), atol=1e-4)


def test_opposite_channels_do_not_cancel(caplog):
    assert_allclose(read_sound(recorded(np.stack([tone(), -0.98 * tone()], 1)), RATE), tone(), atol=1e-4)
    assert len(caplog.messages) == 1 and "opposite phase" in caplog.text


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "AIFF", "AU", "MP3", "OGG"])
def test_a_file_that_is_cut_short_is_read_with_a_warning(tmp_path, caplog, kind):
    content = recorded(noise(5), kind)
    (path := tmp_path / "cut").write_bytes(content[: len(content) * 2 // 3])
    assert 2 < len(read_sound(path, RATE)) / RATE < 4
    assert len(caplog.messages) == 1 and "cut seems to be cut short" in caplog.text


def test_streamed_sizes_and_tags_are_not_damage(caplog):
    wav, mp3 = recorded(tone()), recorded(tone(), "MP3")
    streamed = b"RIFF\xff\xff\xff\xff" + wav[8:40] + b"\xff\xff\xff\xff" + wav[44:]
    tagged = b"ID3\3\0\0\0\0\2\0" + bytes(256) + mp3 + b"TAG" + b" " * 125
    assert len(read_sound(streamed, RATE)) == len(read_sound(tagged, RATE)) == RATE
    assert not caplog.messages


def test_an_mp3_is_called_cut_only_if_it_states_its_length(tmp_path, caplog, monkeypatch):
    cover = b"ID3\3\0\0\0\x10\0\0" + bytes(1 << 18)
    constant = recorded(noise(5), "MP3", bitrate_mode="CONSTANT", compression_level=0.5)
    read_sound(cover + constant[:-3000], RATE)
    assert len(caplog.messages) == 1 and "cut short" in caplog.text
    caplog.clear()
    varying = recorded(np.concatenate([np.zeros(RATE), noise(4)]), "MP3")
    (path := tmp_path / "a.mp3").write_bytes(varying[varying.index(varying[:2], 4) :])  # without its first frame
    assert soundfile.info(path).duration > 10  # the decoder's guess
    monkeypatch.setattr(audio, "MOST_HOURS", 10 / 3600)
    assert len(read_sound(path, RATE)) / RATE == pytest.approx(5, abs=0.2) and not caplog.messages


def flac_claiming(hours):
    content = recorded(tone(), "FLAC")
    return content[:22] + struct.pack(">I", hours * 3600 * RATE) + content[26:]


BAD_SOUNDS = {
    "empty": (b"", "is empty"),
    "text": (b"<html>Not found</html>", "is damaged, or is not"),
    "header alone": (recorded(np.zeros(0)), "no samples"),
    "m4a": (b"\0\0\0\x1cftypM4A \0\0\2\0", "is damaged"),
    "webm": (b"\x1a\x45\xdf\xa3" + bytes(30), "is damaged"),
    "cut flac": (recorded(noise(2), "FLAC")[:-9000], "cut short"),
    "joined mp3": (recorded(noise(3), "MP3") * 2, "only as far as 3.0 s.*ffmpeg"),
    "joined ogg": (recorded(noise(3), "OGG") * 2, "only as far as 3.0 s.*ffmpeg"),
    "nan": (recorded(np.array([0, np.nan]), subtype="FLOAT"), "NaN"),
    "infinite": (recorded(np.array([0, -np.inf]), subtype="FLOAT"), "infinite"),
    "slow": (recorded(tone(), rate=1), "sample rate of 1"),
    "long": (flac_claiming(5), "longer than 4 hours"),
}


@pytest.mark.parametrize("case", BAD_SOUNDS)
def test_a_bad_sound_file_is_named(tmp_path, case):
    content, message = BAD_SOUNDS[case]
    (path := tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(HeedfulError, match=f"a.wav .*{message}"):
        read_sound(path, RATE)


def test_the_limit_holds_when_the_header_states_no_length(monkeypatch):
    assert len(read_sound(flac_claiming(0), RATE)) == RATE
    monkeypatch.setattr(audio, "MOST_HOURS", 0.5 / 3600)
    with pytest.raises(HeedfulError, match="longer than"):
        read_sound(flac_claiming(0), RATE)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (tone(), "pair of"),
        ((RATE, tone()), "sample rate"),
        ((tone(), 0), "sample rate"),
        ((np.stack([tone(), tone()]), RATE), r"\[samples, channels\]"),
        (([1, 2, 3], RATE), "int64"),
        (([[0.0], [0.0, 0.0]], RATE), "NumPy array"),
        ((tone() * 32768, RATE), "between -1 and 1"),
        ((tone()[:0], RATE), "no samples"),
        ((np.broadcast_to(0.0, 5 * 3600 * RATE), RATE), "4 hours"),
    ],
)
def test_wrong_samples_are_refused(source, message):
    with pytest.raises(HeedfulError, match=message):
        read_sound(source, RATE)


@pytest.mark.parametrize(
    ("seconds", "settings"),
    [
        (0.001, {}),
        (3, {}),
        (30, {}),
        (41.237, {}),
        (3, {"feature_size": 128}),
        (3, {"sampling_rate": 24000, "n_fft": 512, "hop_length": 200, "chunk_length": 1}),
    ],
)
def test_log_mel_equals_whispers_extractor(config, seconds, settings):
    extractor = WhisperFeatureExtractor(**settings)
    samples = noise(seconds) * np.geomspace(1e-5, 1, round(seconds * RATE), dtype=np.float32)  # so the floor matters
    whole = {"truncation": False, "padding": "longest"} if len(samples) > extractor.n_samples else {}
    expected = extractor(samples, sampling_rate=extractor.sampling_rate, **whole).input_features[0].T
    spectrogram = Spectrogram(config(**extractor.to_dict()))
    assert spectrogram.frames == extractor.nb_max_frames
    assert spectrogram.log_mel(samples).dtype == np.float32
    assert_allclose(spectrogram.log_mel(samples), expected, atol=1e-4)


@pytest.mark.parametrize(
    "setting", [{"dither": 1e-4}, {"do_normalize": True}, {"padding_value": 1}, {"hop_length": 0}, {"n_fft": 401}]
)
def test_other_sound_settings_are_refused_by_name(config, setting):
    with pytest.raises(HeedfulError, match=f"preprocessor_config.json: {next(iter(setting))} = "):
        Spectrogram(config(**setting))
