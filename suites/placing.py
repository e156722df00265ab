"""Seeded graphs in which a Concat, a transpose or a DepthToSpace may be done by the kernels before it.

Every value is a small whole number, so results are exact in every type.
"""

import numpy as np
from onnx.helper import np_dtype_to_tensor_dtype

from onnx_wgsl.fixtures.build import graph_case, node

TYPES = ["float32", "float32", "float16", "int8", "int32", "int64"]


class Branches:
    """Images computed from `x` in several ways, each with its own number of channels."""

    def __init__(self, rng, channels):
        self.rng, self.channels, self.nodes, self.constants = rng, channels, [], {}
        self.type = np.dtype(rng.choice(TYPES))

    def add(self, operator, *inputs, **attributes):
        self.nodes.append(node(operator, list(inputs), name := f"v{len(self.nodes)}", **attributes))
        return name

    def constant(self, value, dtype):
        self.constants[name := f"c{len(self.constants)}"] = np.asarray(value, dtype)
        return name

    def cast(self, x):
        return self.add("Cast", x, to=np_dtype_to_tensor_dtype(self.type))

    def convolution(self, filters):
        weights = self.constant(self.rng.integers(-1, 2, (filters, self.channels, 3, 3)), np.float32)
        return self.cast(self.add("Conv", "x", weights, pads=[1, 1, 1, 1]))

    def branch(self):
        kind = self.rng.integers(4)
        if kind == 0:
            return self.cast(self.add("MaxPool", "x", kernel_shape=[3, 3], pads=[1, 1, 1, 1]))
        return self.cast("x") if kind == 1 else self.convolution(self.rng.choice([1, 3, 4, 8]))

    def concat(self):
        parts = [self.branch() for _ in range(self.rng.integers(2, 5))]
        return self.add("Concat", *parts, *parts[: self.rng.random() < 0.2], axis=1), parts

    def stack(self):
        parts = [self.convolution(4) for _ in range(2)]
        return self.add("Concat", *parts, axis=self.rng.choice([0, 2, 3])), parts

    def depth_to_space(self):
        source = self.convolution(self.rng.choice([4, 12, 16]))
        return self.add("DepthToSpace", source, blocksize=2, mode=self.rng.choice(["DCR", "CRD"])), [source]

    def shuffle(self):
        parts = [self.convolution(filters := self.rng.choice([3, 4])), self.convolution(filters)]
        grouped = self.add("Unsqueeze", parts[0], axis := self.constant([1], np.int64))
        grouped = self.add("Concat", grouped, self.add("Unsqueeze", parts[1], axis), axis=1)
        sides = self.add("Shape", "x", start=2)
        shape = self.add("Concat", self.constant([0, -1], np.int64), sides, axis=0)
        return self.add("Reshape", self.add("Transpose", grouped, perm=[0, 2, 1, 3, 4]), shape), parts

    def transpose(self):
        source = self.branch()
        return self.add("Transpose", source, perm=self.rng.permutation(4).tolist()), [source]


def cases():
    for seed in range(48):
        rng = np.random.default_rng(seed)
        graph = Branches(rng, channels=int(rng.choice([3, 4, 8])))
        move = [graph.concat, graph.depth_to_space, graph.transpose, graph.concat, graph.shuffle, graph.stack]
        y, sources = move[seed % 6]()
        if rng.random() < 0.5:
            y = graph.add("Neg", graph.add("Max", y, graph.constant(-2, graph.type)))
        if rng.random() < 0.3:
            y = graph.add("Cast", y, to=np_dtype_to_tensor_dtype(np.dtype(rng.choice(TYPES))))
        shapes = (2, graph.channels, 5, 7), (1, graph.channels, 24, 28)
        runs = [{"x": rng.integers(-1, 2, shape).astype(np.float32)} for shape in shapes]
        outputs = [y, *sources[: rng.random() < 0.2]]
        yield graph_case(f"seed {seed}", graph.nodes, *runs, constants=graph.constants, outputs=outputs)
