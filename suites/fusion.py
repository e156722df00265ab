"""Seeded random graphs, whose fused result must equal a reference that runs node by node.

Nodes read any earlier value, so intermediates have second readers, and some are outputs as well.
"""

import numpy as np

from onnx_wgsl.fixtures import Tolerance
from onnx_wgsl.fixtures.build import graph_case, node


class RandomGraph:
    """Every value has the shape [batch, size, size], so that any two can meet."""

    def __init__(self, rng, size):
        self.rng, self.size = rng, size
        self.nodes, self.constants, self.values = [], {}, ["x"]

    def add(self, operator, *inputs, visible=True, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(node(operator, list(inputs), name, **attributes))
        self.values += [name] * visible
        return name

    def constant(self, value, dtype=np.float32):
        name = f"c{len(self.constants)}"
        self.constants[name] = np.asarray(value, dtype)
        return name

    def weight(self, *shape):
        return self.constant(self.rng.standard_normal(shape) / np.sqrt(self.size))

    def pick(self):
        return self.values[-min(self.rng.geometric(0.5), len(self.values))]

    def mean(self, x, axis):
        return self.add("ReduceMean", x, self.constant([axis], np.int64), visible=False)

    def unary(self):
        self.add(self.rng.choice(["Relu", "Tanh", "Neg", "Sigmoid", "Abs", "Identity"]), self.pick())

    def binary(self):
        self.add(self.rng.choice(["Add", "Sub", "Max"]), self.pick(), self.pick())

    def broadcast(self):
        shape = [(), (self.size,), (self.size, 1)][self.rng.integers(3)]
        self.add(self.rng.choice(["Add", "Mul"]), self.weight(*shape), self.pick())

    def view(self):
        if self.rng.random() < 0.5:
            return self.add("Transpose", self.pick(), perm=[0, 2, 1])
        backwards = (self.constant([it], np.int64) for it in (-1, -(2**62), self.rng.integers(1, 3), -1))
        return self.add("Slice", self.pick(), *backwards)

    def product(self):
        self.add("MatMul", self.pick(), self.weight(self.size, self.size))

    def convolution(self):
        y = self.add(
            "Conv", self.pick(), self.weight(self.size, self.size, 3), pads=[1, 1], visible=self.rng.random() < 0.3
        )
        variance = self.constant(self.rng.uniform(0.5, 2, self.size))
        self.add("BatchNormalization", y, *(self.weight(self.size) for _ in range(3)), variance)

    def normalization(self):
        x, axis = self.pick(), self.rng.integers(1, 3)
        x = self.add("Sub", x, self.mean(x, axis)) if self.rng.random() < 0.6 else x
        variance = self.mean(self.add("Pow", x, self.constant(2), visible=False), axis)
        root = self.add("Sqrt", self.add("Add", variance, self.constant(0.1), visible=False), visible=False)
        self.add("Div", x, root)

    def gelu(self):
        x = self.pick()
        lifted = self.add("Add", self.add("Erf", self.add("Div", x, self.constant(2**0.5))), self.constant(1))
        self.add("Mul", self.add("Mul", x, lifted), self.constant(0.5))

    def silu(self):
        x = self.pick()
        self.add("Mul", self.add("Sigmoid", x), x)

    def attention(self):
        q, k, v = self.pick(), self.pick(), self.pick()
        scores = self.add("Div", self.add("MatMul", q, k, visible=False), self.constant(self.size), visible=False)
        masked = self.add("Add", scores, self.weight(self.size))
        weights = self.add("Softmax", masked, axis=self.rng.choice([-1, -1, 1]), visible=self.rng.random() < 0.2)
        self.add("MatMul", weights, v)

    STEPS = (unary, unary, binary, binary, broadcast, view, product, convolution, normalization, gelu, silu, attention)


def cases():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        graph = RandomGraph(rng, size=int(rng.choice([5, 8, 12, 19])))
        for step in rng.choice(RandomGraph.STEPS, 9):
            step(graph)
        outputs = list(dict.fromkeys([graph.values[-1], *rng.choice(graph.values[1:], 2)]))
        runs = [{"x": rng.standard_normal((batch, graph.size, graph.size), np.float32)} for batch in (2, 3)]
        yield graph_case(
            f"seed {seed}",
            graph.nodes,
            *runs,
            constants=graph.constants,
            outputs=outputs,
            tolerance=Tolerance(1e-4, 1e-4),
        )
    # More operands than one kernel has bindings for, in a chain longer than one kernel takes.
    feeds = {f"x{at}": np.random.default_rng(at).standard_normal(37, np.float32) for at in range(120)}
    nodes = [node("Add", [f"sum{at - 1}" if at > 1 else "x0", f"x{at}"], f"sum{at}") for at in range(1, 120)]
    yield graph_case("long chain", nodes, feeds)
