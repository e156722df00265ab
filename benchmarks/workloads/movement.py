"""Transposes, gathers, joins and pads, at sizes from real networks."""

import numpy as np

from ._single import feed, single, weight

WORKLOADS = [
    single("move: transpose 64x112x112 to NHWC", "Transpose", [feed(1, 64, 112, 112)], {"perm": [0, 2, 3, 1]}),
    single("move: transpose 1023x1025", "Transpose", [feed(1023, 1025)]),
    single("move: transpose heads 512x12x64", "Transpose", [feed(1, 512, 12, 64)], {"perm": [0, 2, 1, 3]}),
    single("move: embedding 512 of 8000x768", "Gather", [weight(8000, 768), feed(1, 512, dtype="int32", high=8000)]),
    single(
        "move: gather elements 256x2000",
        "GatherElements",
        [feed(256, 2000), feed(256, 1000, dtype="int32", high=2000)],
        {"axis": 1},
    ),
    single(
        "move: scatter-add 4096 rows of 128",
        "ScatterND",
        # Each row once: ONNX Runtime's CPU provider, which gives the right answer, loses updates that collide.
        [feed(4096, 128), np.random.default_rng(0).permutation(4096)[:, None], feed(4096, 128)],
        {"reduction": "add"},
    ),
    single("move: concat 4 of 64x56x56", "Concat", [feed(1, 64, 56, 56)] * 4, {"axis": 1}),
    single("move: concat cache 8x1023+1x64", "Concat", [feed(1, 8, 1023, 64), feed(1, 8, 1, 64)], {"axis": 2}),
    single("move: pad 64x112x112", "Pad", [feed(1, 64, 112, 112), np.tile([0, 0, 1, 1], 2)], {"mode": "reflect"}),
    single("move: depth to space 12x256x256", "DepthToSpace", [feed(1, 12, 256, 256)], {"blocksize": 2, "mode": "CRD"}),
    single("move: depth to space 27x224x224", "DepthToSpace", [feed(1, 27, 224, 224)], {"blocksize": 3, "mode": "CRD"}),
]
