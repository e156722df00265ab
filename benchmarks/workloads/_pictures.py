"""Inputs for image classifiers."""

import numpy as np
import skimage.data
from PIL import Image, ImageOps

from onnx_wgsl.fixtures.models import tensor_type

from ..trial import Feeds

IMAGE = {"image": tensor_type(np.dtype("float32"), ["batch", 3, "height", "width"])}
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def photographs(*names: str, size: tuple[int, int] = (224, 224)) -> Feeds:
    """A batch of scikit-image's pictures, prepared as for training on ImageNet."""
    pictures = [ImageOps.fit(Image.fromarray(getattr(skimage.data, name)()).convert("RGB"), size) for name in names]
    batch = (np.array(pictures, np.float32) / 255 - MEAN) / DEVIATION
    return {"image": np.ascontiguousarray(batch.transpose(0, 3, 1, 2))}


def noise(batch: int = 1, size: int = 224) -> Feeds:
    return {"image": np.random.default_rng(0).standard_normal((batch, 3, size, size), np.float32)}


def smaller_noise() -> Feeds:
    return noise(size=192)
