"""From a picture to the patches that a vision Transformer reads."""

import io
import os
import warnings
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from heedful.checkpoints.config import Config
from heedful.core.errors import HeedfulError, UsageError, first_line, require_extra

require_extra("images", "Reading images", "PIL")

from PIL import Image, ImageOps, UnidentifiedImageError  # noqa: E402

ImageInput: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | NDArray[np.uint8]

MOST_PIXELS = 100_000_000
LONGEST_SIDE = 100_000  # pixels. Shrinking a longer one takes gigabytes, however thin the image is
# Pillow knows many more, some of them through outside programs.
FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF"]
STEPS = {"do_convert_rgb", "do_resize", "do_rescale", "do_normalize"}


def read_image(source: ImageInput) -> Image.Image:
    """Upright, in 8-bit RGB, and on white where it is transparent. An animation gives its first frame."""
    if isinstance(source, np.ndarray):
        source = _from_array(source)
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        raise UsageError(f"an image must be a path, bytes, a Pillow image or an array, not {type(source).__name__}")
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # about odd metadata, and a size limit that is not ours
            if isinstance(source, Image.Image):
                return _decoded(source, name)
            with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
                return _decoded(_opened(file, name), name)
    except HeedfulError:
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except Exception as error:  # Pillow's decoders report damage with exceptions of every kind
        if isinstance(error, OSError) and error.filename is not None:
            raise HeedfulError(f"{name}: {error.strerror}. Give the path of an image file") from None
        raise HeedfulError(f"{name} is damaged or cut short ({first_line(error)}). Copy or save it again") from None


def _from_array(pixels: NDArray[np.uint8]) -> Image.Image:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in [(), (1,), (3,), (4,)]:
        raise UsageError(
            "an image array must be uint8, and [height, width] or [height, width, 1, 3 or 4 channels], "
            f"not {pixels.dtype} {list(pixels.shape)}"
        )
    _check_size(pixels.shape[1], pixels.shape[0], "the image")
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def _opened(file: io.BytesIO | io.BufferedReader, name: str) -> Image.Image:
    """Reads the header alone."""
    if file.seekable() and not file.read(1):
        raise HeedfulError(f"{name} is empty. Copy or save it again")
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        raise HeedfulError(f"{name} is not a readable image. Convert it to one of {', '.join(FORMATS)}") from None


def _check_size(width: int, height: int, name: str) -> None:
    if not width or not height:
        raise HeedfulError(f"{name} has no pixels. Check how it was made")
    if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
        raise _too_large(name)


def _too_large(name: str) -> HeedfulError:
    return HeedfulError(f"{name} has more than {MOST_PIXELS:,} pixels, or {LONGEST_SIDE:,} on a side. Scale it down")


def _decoded(image: Image.Image, name: str) -> Image.Image:
    _check_size(*image.size, name)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _in_8_bits(image, name)
    if image.has_transparency_data:  # the colour under a transparent pixel is arbitrary, and nobody has seen it
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _in_8_bits(image: Image.Image, name: str) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit photograph white."""
    grey = np.asarray(image, np.float32)
    darkest, brightest = grey.min(), grey.max()
    # 32-bit modes do not say what white is, so take the smallest usual value that fits.
    whites = {"F": [1, 255, 65535], "I": [255, 65535]}.get(image.mode, [65535])
    if not 0 <= darkest <= brightest <= whites[-1]:
        raise HeedfulError(f"{name} holds values from {darkest:g} to {brightest:g}. Save it with 8 or 16 bits")
    white = next(white for white in whites if brightest <= white)
    return Image.fromarray((grey * (255 / white)).round().astype(np.uint8))


class ImageReader:
    """Prepares images as a model's preprocessor_config.json says that it saw them in training."""

    def __init__(self, config: Config, image_size: int, patch_size: int) -> None:
        for key, value in config.values.items():
            if key.startswith("do_") and value and key not in STEPS:
                raise config.unsupported(key, "Use a model without it")
        for key in ("image_processor_type", "feature_extractor_type"):  # others take steps that the file may not name
            if not config.get(key, "ViTImage").startswith(("ViTImage", "ViTFeature")):
                raise config.unsupported(key, "Heedful has ViTImageProcessor")
        self.image_size, self.patch_size = image_size, patch_size
        self.resizes = config.get("do_resize", True)
        if self.resizes:
            _check_square(config, image_size)
        if config.get("resample", 2) not in list(Image.Resampling):
            raise config.unsupported("resample")
        self.resample = Image.Resampling(config.get("resample", 2))
        self.scale = float(config.get("rescale_factor", 1 / 255)) if config.get("do_rescale", True) else 1.0
        if not 0 < self.scale < np.inf:
            raise config.unsupported("rescale_factor")
        self.mean, self.deviation = np.zeros(3), np.ones(3)
        if config.get("do_normalize", True):
            self.mean, self.deviation = _per_channel(config, "image_mean"), _per_channel(config, "image_std")
        if not self.deviation.all():
            raise config.unsupported("image_std")

    def patches(self, image: ImageInput) -> NDArray[np.float32]:
        """[patches, 3 * patch * patch]: row by row, and each in the order of a convolution's weights."""
        picture, size, patch = read_image(image), self.image_size, self.patch_size
        if not self.resizes and picture.size != (size, size):
            raise HeedfulError(
                f"the image is {picture.width} x {picture.height}, and this model does not resize. "
                f"Make it {size} x {size}"
            )
        pixels = (np.asarray(picture.resize((size, size), self.resample)) * self.scale - self.mean) / self.deviation
        across = size // patch  # a convolution, too, leaves out a margin that fills no patch
        grid = pixels[: across * patch, : across * patch].reshape(across, patch, across, patch, 3)
        return grid.transpose(0, 2, 4, 1, 3).reshape(across * across, -1).astype(np.float32)  # [.., (channel, y, x)]


def _check_square(config: Config, side: int) -> None:
    size = config.values.get("size") or 224
    if isinstance(size, dict):
        size = {key: value for key, value in size.items() if value is not None}
    if size not in (side, [side, side], {"height": side, "width": side}):
        raise HeedfulError(
            f"{config.path}: size = {size!r:.60} is not supported. Its height and width must be the model's {side}"
        )


def _per_channel(config: Config, key: str) -> NDArray[np.float64]:
    if isinstance(values := config.values.get(key), list):
        if len(values) != 3 or any(type(value) not in (int, float) for value in values):
            raise config.unsupported(key, "It must be three numbers")
    else:
        values = [config.get(key, 0.5)] * 3
    if not np.isfinite(values).all():
        raise config.unsupported(key)
    return np.array(values, np.float64)
