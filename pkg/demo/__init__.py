"""Enlarge a picture with a small int8 network. This module needs only NumPy, so browsers run it too."""

from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..session import InferenceSession

MODEL = Path(__file__).with_name("enlarge.onnx")
SAMPLE = Path(__file__).with_name("astronaut.webp")  # Lossless, and a quarter smaller than as a PNG.
SCALE = 2
MARGIN = 4  # The network pads nothing: it looks this many pixels past each side of what it enlarges.
TILE = 512  # At 64 bytes a pixel, the widest tensor of a tile is 17 MB: far below WebGPU's 128 MiB for a binding.

Pixels = NDArray[np.uint8]


async def enlarge(pixels: Pixels, tile: int = TILE) -> Pixels:
    """Double the height and width of an RGB picture shaped (height, width, 3). The tile size changes no pixel."""
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InputError(f"expected uint8 pixels shaped (height, width, 3), not {pixels.dtype} {pixels.shape}")
    height, width, colours = pixels.shape
    planes = np.pad(pixels, [(MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)], mode="edge").transpose(2, 0, 1)
    enlarged = np.empty((height * SCALE, width * SCALE, colours), np.uint8)
    with await InferenceSession.create(MODEL) as session:
        for top, left in product(range(0, height, tile), range(0, width, tile)):
            window = planes[None, :, top : top + tile + 2 * MARGIN, left : left + tile + 2 * MARGIN]
            (batch,) = await session.run_async(None, {"picture": window})
            rows, columns = (slice(start * SCALE, (start + tile) * SCALE) for start in (top, left))
            enlarged[rows, columns] = np.rint(batch[0] * 255).transpose(1, 2, 0)
    return enlarged


def psnr(pixels: Pixels, original: Pixels) -> float:
    """Peak signal-to-noise ratio in decibels, over all channels."""
    return float(10 * np.log10(255**2 / np.mean((pixels.astype(np.float64) - original) ** 2)))
