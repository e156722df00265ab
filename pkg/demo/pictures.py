"""Picture files of any kind, to and from the 8-bit RGB that the network takes. Needs Pillow."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import InputError
from . import SCALE, enlarge


def read(path: Path) -> Image.Image:
    """The picture upright, at 8 bits a channel, in mode L, LA, RGB or RGBA."""
    try:
        with Image.open(path) as stored:
            return _normalize(ImageOps.exif_transpose(stored))
    except UnidentifiedImageError as error:
        raise InputError(f"cannot read {path}: it is not a picture in a format that Pillow knows") from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _normalize(upright: Image.Image) -> Image.Image:
    if upright.mode == "F" or upright.mode.startswith("I"):
        picture = _narrow(upright)
    else:
        picture = upright.convert("L" if upright.mode in ("1", "L", "LA") else "RGB")
    if upright.has_transparency_data:
        picture.putalpha(upright.convert("RGBA").getchannel("A"))
    if upright.mode in ("CMYK", "LAB"):
        picture.info.pop("icc_profile", None)  # It describes channels that the picture no longer has.
    return picture


def _narrow(grey: Image.Image) -> Image.Image:
    """Scale 16-bit grey to 8 bits, which Pillow would clip."""
    levels = np.asarray(grey)
    if grey.mode == "F" or levels.min() < 0 or levels.max() > 65535:
        raise ValueError("its 32-bit pixels have no fixed range; save it with 8 or 16 bits a channel")
    return Image.fromarray(np.rint(levels / 257).astype(np.uint8))


async def enlarge_picture(picture: Image.Image) -> Image.Image:
    """Enlarge a picture that `read` returned, keeping its mode and colour profile."""
    enlarged = Image.fromarray(await enlarge(np.asarray(picture.convert("RGB")))).convert(picture.mode)
    if "A" in picture.mode:
        enlarged.putalpha(bicubic(picture.getchannel("A"), SCALE))
    enlarged.info["icc_profile"] = picture.info.get("icc_profile")
    return enlarged


def bicubic(picture: Image.Image, scale: float) -> Image.Image:
    return picture.resize((int(picture.width * scale), int(picture.height * scale)), Image.Resampling.BICUBIC)
