"""`onnx-wgsl demo`: enlarge a picture with the built-in network."""

import asyncio
import time
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from .. import gpu
from ..demo import SAMPLE, SCALE, psnr
from ..demo.pictures import bicubic, enlarge_picture, read
from ..errors import require
from .console import adapter_line, check_target, output


def demo(
    image: Annotated[Path | None, typer.Argument(help="The picture to enlarge. By default, a built-in one.")] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", help="The PNG to write. By default, a new file in this folder.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace the --output file if it exists.")] = False,
) -> None:
    """Double a picture's size with a small int8 super-resolution network."""
    target = target or _unused_name(f"{(image or SAMPLE).stem}-{SCALE}x")
    require(target.suffix.lower() == ".png", f"the output is a PNG, so its name must end in .png: {target}")
    check_target(target, force)
    original = read(image or SAMPLE)
    # The sample is shrunk first, so that there is a right answer to compare with.
    small = original if image else bicubic(original, 1 / SCALE)

    output.print(f"Adapter  {adapter_line(gpu().adapter)}")
    start = time.perf_counter()
    enlarged = asyncio.run(enlarge_picture(small))
    output.print(f"Time     {time.perf_counter() - start:.2f} s, with opening the model and compiling its shaders")
    if not image:
        ours, theirs = (psnr(np.asarray(each), np.asarray(original)) for each in (enlarged, bicubic(small, SCALE)))
        output.print(f"PSNR     {ours:.2f} dB, against {theirs:.2f} dB for bicubic")
    _write(enlarged, target, replace=force)
    output.print(f"Wrote    {target} ({enlarged.width} x {enlarged.height}, from {small.width} x {small.height})")


def _unused_name(stem: str) -> Path:
    names = (Path(f"{stem}-{number}.png" if number > 1 else f"{stem}.png") for number in count(1))
    return next(name for name in names if not name.exists())


def _write(picture: Image.Image, target: Path, *, replace: bool) -> None:
    encoded = BytesIO()  # First, so that an interruption while compressing leaves no half-written file.
    picture.save(encoded, "PNG")
    with target.open("wb" if replace else "xb") as file:
        file.write(encoded.getbuffer())
