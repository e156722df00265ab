"""Draws docs/demo.png: a detail of the demo's sample, enlarged bicubically and by the network."""

import asyncio
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from onnx_wgsl.demo import SAMPLE, SCALE, psnr
from onnx_wgsl.demo.pictures import bicubic, enlarge_picture, read

DETAIL = (85, 10, 245, 205)
ZOOM, GAP = 2, 8


def panel(label: str, enlarged: Image.Image, original: Image.Image) -> Image.Image:
    detail = enlarged.crop(DETAIL)
    detail = detail.resize((detail.width * ZOOM, detail.height * ZOOM), Image.Resampling.NEAREST)
    caption = f"{label}, {psnr(np.asarray(enlarged), np.asarray(original)):.1f} dB"
    draw = ImageDraw.Draw(detail)
    draw.rectangle((0, detail.height - 30, detail.width, detail.height), "#1b1f24")
    draw.text((detail.width / 2, detail.height - 15), caption, "white", ImageFont.load_default(16), anchor="mm")
    return detail


if __name__ == "__main__":
    original = read(SAMPLE)
    small = bicubic(original, 1 / SCALE)
    left = panel("Bicubic", bicubic(small, SCALE), original)
    right = panel("onnx-wgsl demo", asyncio.run(enlarge_picture(small)), original)
    sheet = Image.new("RGB", (2 * left.width + GAP, left.height), "white")
    sheet.paste(left)
    sheet.paste(right, (left.width + GAP, 0))
    sheet.save(Path(__file__).parent.parent / "docs" / "demo.png", optimize=True)
