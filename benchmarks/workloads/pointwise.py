"""Pointwise and quantizing operators, at sizes from real networks."""

from dataclasses import replace

import numpy as np

from ._single import feed, single, weight

SCALE, ZERO = np.float32(0.031), np.uint8(121)
# The peer quantizes on the CPU, so it races with only the first step of that.
DIVISION = single("division 64x112x112", "Div", [feed(1, 64, 112, 112), SCALE])
TINY = single("tiny add 4x4", "Add", [feed(4, 4), feed(4, 4)])

WORKLOADS = [
    TINY,
    replace(TINY, name="tiny add 4x4, through ow.ops", operator="Add"),
    single("pointwise add, residual 256x56x56", "Add", [feed(1, 256, 56, 56), feed(1, 256, 56, 56)]),
    single("pointwise add, bias 197x768", "Add", [feed(1, 197, 768), weight(768)]),
    single("pointwise add, float16 512x4096", "Add", [feed(512, 4096, dtype="float16")] * 2, tolerance=1e-3),
    single("pointwise mul, channels 8x672x7x7", "Mul", [feed(8, 672, 7, 7), feed(8, 672, 1, 1)]),
    single("pointwise div, rows 12x197x197", "Div", [feed(12, 197, 197), feed(12, 197, 1)]),
    single("pointwise where, mask 12x384x384", "Where", [feed(384, 384, dtype="bool"), feed(12, 384, 384), SCALE]),
    single("pointwise pow, cube 128x3072", "Pow", [feed(128, 3072), np.float32(3)]),
    single("pointwise relu, small 512x7x7", "Relu", [feed(1, 512, 7, 7)]),
    single("pointwise sigmoid 32x320x320", "Sigmoid", [feed(1, 32, 320, 320)]),
    single("pointwise gelu 384x3072", "Gelu", [feed(1, 384, 3072)]),
    single("pointwise fast gelu 384x3072", "com.microsoft.FastGelu", [feed(1, 384, 3072), weight(3072)]),
    single("pointwise cast to float16 512x4096", "Cast", [feed(512, 4096)], {"to": 10}, tolerance=1e-3),
    single("pointwise quantize 64x112x112", "QuantizeLinear", [feed(1, 64, 112, 112), SCALE, ZERO], stand_in=DIVISION),
    single("pointwise dequantize 64x112x112", "DequantizeLinear", [feed(1, 64, 112, 112, dtype="uint8"), SCALE, ZERO]),
]
