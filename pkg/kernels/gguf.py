"""GGUF's block formats. Their decoders are in `gguf.wgsl.jinja`, under the same names."""

import json
from collections.abc import Sequence
from functools import cache
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..dtypes import Array, float32
from ..errors import UnsupportedError, require
from ..tensor import Tensor, constant
from .launching import generate


class Format(NamedTuple):
    elements: int  # of a block
    nbytes: int
    codebook: str | None = None


FORMATS = {
    "q1_0": Format(128, 18),
    "q2_0": Format(64, 18),
    "q4_0": Format(32, 18),
    "q4_1": Format(32, 20),
    "q5_0": Format(32, 22),
    "q5_1": Format(32, 24),
    "q8_0": Format(32, 34),
    "q8_1": Format(32, 36),
    "q2_k": Format(256, 84),
    "q3_k": Format(256, 110),
    "q4_k": Format(256, 144),
    "q5_k": Format(256, 176),
    "q6_k": Format(256, 210),
    "q8_k": Format(256, 292),
    "tq1_0": Format(256, 54),
    "tq2_0": Format(256, 66),
    "mxfp4": Format(32, 17),
    "nvfp4": Format(64, 36),
    "iq1_s": Format(256, 50, "iq1s"),
    "iq1_m": Format(256, 56, "iq1s"),
    "iq2_xxs": Format(256, 66, "iq2xxs"),
    "iq2_xs": Format(256, 74, "iq2xs"),
    "iq2_s": Format(256, 82, "iq2s"),
    "iq3_xxs": Format(256, 98, "iq3xxs"),
    "iq3_s": Format(256, 110, "iq3s"),
    "iq4_nl": Format(32, 18, "iq4"),
    "iq4_xs": Format(256, 136, "iq4"),
}


@cache
def _codebook(name: str) -> Array:
    """From the table that `scripts/tables.py` derives, where each entry is a hex digit that picks a level."""
    book = json.loads(Path(__file__).with_name("codebooks.json").read_bytes())[name]
    return np.array([book["levels"][int(digit, 16)] for digit in book["entries"]], np.int8)


def decode_blocks(data: Tensor, format: str, shape: Sequence[int]) -> Tensor:
    """The float32 tensor that these bytes hold."""
    family, _, name = format.partition(":")
    if family != "gguf" or name not in FORMATS:
        raise UnsupportedError(f"the format {format!r} is not supported")
    block = FORMATS[name]
    require(shape and shape[-1] % block.elements == 0, f"shape {shape} must end in a multiple of {block.elements}")
    needed = prod(shape) // block.elements * block.nbytes
    require(data.shape == (needed,), f"shape {shape} takes a vector of {needed} bytes, not shape {data.shape}")
    codebook = constant(_codebook(block.codebook)) if block.codebook else None
    return generate("gguf", shape, float32, reads={"x": data, "codebook": codebook}, decoder=name, block=block)
