"""Reductions, normalizations, scans, selection and Einsum, at sizes from real networks."""

import numpy as np

from ._single import feed, single, weight

WORKLOADS = [
    single("rows: softmax 12x384x384", "Softmax", [feed(12, 384, 384)]),
    single("rows: softmax 12x197x197", "Softmax", [feed(12, 197, 197)]),
    single("rows: softmax 1x50257", "Softmax", [feed(1, 50257)]),
    single("rows: layer norm 512x768", "LayerNormalization", [feed(512, 768), weight(768), weight(768)]),
    single(
        "rows: skip rms norm 1x2048",
        "com.microsoft.SkipSimplifiedLayerNormalization",
        [feed(1, 1, 2048), feed(1, 1, 2048), weight(2048)],
    ),
    single("rows: instance norm 32x224x224", "InstanceNormalization", [feed(1, 32, 224, 224), weight(32), weight(32)]),
    single(
        "rows: batch norm 64x112x112",
        "BatchNormalization",
        [feed(1, 64, 112, 112), weight(64), weight(64), weight(64), np.full(64, 0.5, "float32")],
    ),
    single("rows: mean of 2048x768 along", "ReduceMean", [feed(2048, 768), np.array([1], np.int64)]),
    single("rows: sum of 2048x768 across", "ReduceSum", [feed(2048, 768), np.array([0], np.int64)]),
    single("rows: argmax 21x256x256", "ArgMax", [feed(1, 21, 256, 256)], {"axis": 1}),
    single("rows: cumsum 64x2048", "CumSum", [feed(64, 2048), np.int64(1)]),
    single("rows: top 50 of 50257", "TopK", [feed(1, 50257), np.array([50], np.int64)], outputs=2),
    single("rows: einsum 8x128x64", "Einsum", [feed(8, 128, 64), feed(8, 128, 64)], {"equation": "hqd,hkd->hqk"}),
]
