"""Image classifiers: ResNet-50 and ViT as PyTorch exports them, and two seeded networks of the kind made for phones."""

from functools import partial
from typing import Any

import numpy as np

from . import Network, Weights
from ._building import Builder
from ._pictures import IMAGE, noise, smaller_noise
from ._sources import exported

# MobileNetV3-Small's blocks: kernel, expanded channels, output channels, squeeze-and-excite, activation, stride.
INVERTED_RESIDUALS = [
    (3, 16, 16, True, "Relu", 2),
    (3, 72, 24, False, "Relu", 2),
    (3, 88, 24, False, "Relu", 1),
    (5, 96, 40, True, "HardSwish", 2),
    *[(5, 240, 40, True, "HardSwish", 1)] * 2,
    (5, 120, 48, True, "HardSwish", 1),
    (5, 144, 48, True, "HardSwish", 1),
    (5, 288, 96, True, "HardSwish", 2),
    *[(5, 576, 96, True, "HardSwish", 1)] * 2,
]
SHUFFLE_STAGES = [(116, 4), (232, 8), (464, 4)]  # ShuffleNetV2 1.0x: channels and blocks.


class _Seeded(Builder):
    def __init__(self) -> None:
        super().__init__()
        self._rng = np.random.default_rng(0)

    def weight(self, *shape: int, mean: float = 0, deviation: float = 0.1) -> str:
        return self.constant(self._rng.normal(mean, deviation, shape).astype(np.float32))

    def conv(self, x: str, inputs: int, outputs: int, size: int = 1, stride: int = 1, group: int = 1) -> str:
        """With its batch norm, which not every exporter folds."""
        weight = self.weight(outputs, inputs // group, size, size, deviation=(2 * group / inputs) ** 0.5 / size)
        window: dict[str, Any] = {"pads": [size // 2] * 4, "strides": [stride] * 2, "group": group}
        statistics = (self.weight(outputs, mean=mean) for mean in (1, 0, 0, 1))
        return self.node("BatchNormalization", self.node("Conv", x, weight, **window), *statistics)

    def classifier(self, x: str, channels: int) -> bytes:
        x = self.node("Flatten", self.node("GlobalAveragePool", x))
        self.node("Gemm", x, self.weight(1000, channels), self.weight(1000), name="logits", transB=1)
        return self.model(IMAGE, ["logits"])


def mobilenet(_weights: Weights) -> bytes:
    net = _Seeded()
    x, channels = net.node("HardSwish", net.conv("image", 3, 16, 3, 2)), 16
    for size, wide, outputs, excited, activation, stride in INVERTED_RESIDUALS:
        y = x if wide == channels else net.node(activation, net.conv(x, channels, wide))
        y = net.node(activation, net.conv(y, wide, wide, size, stride, group=wide))
        if excited:
            narrow = -(-wide // 32) * 8
            squeezed = net.node("Relu", net.conv(net.node("GlobalAveragePool", y), wide, narrow))
            y = net.node("Mul", y, net.node("HardSigmoid", net.conv(squeezed, narrow, wide), alpha=1 / 6))
        y = net.conv(y, wide, outputs)
        x, channels = net.node("Add", x, y) if (stride, outputs) == (1, channels) else y, outputs
    return net.classifier(net.node("HardSwish", net.conv(x, channels, 576)), 576)


def _shuffle_block(net: _Seeded, x: str, inputs: int, outputs: int) -> str:
    half, stride = outputs // 2, 1 if inputs == outputs else 2
    if stride == 1:
        left, right = net.node_with([None, None], "Split", x, axis=1)
    else:
        left, right = net.node("Relu", net.conv(net.conv(x, inputs, inputs, 3, 2, group=inputs), inputs, half)), x
    right = net.node("Relu", net.conv(right, half if stride == 1 else inputs, half))
    right = net.node("Relu", net.conv(net.conv(right, half, half, 3, stride, group=half), half, half))
    joined = net.node("Concat", left, right, axis=1)
    shape = net.node("Shape", joined)
    sides = net.node("Slice", shape, net.constant([2]), net.constant([4]))
    grouped = net.node("Reshape", joined, net.node("Concat", net.constant([-1, 2, half]), sides, axis=0))
    return net.node("Reshape", net.node("Transpose", grouped, perm=[0, 2, 1, 3, 4]), shape)


def shufflenet(_weights: Weights) -> bytes:
    net = _Seeded()
    x, channels = net.node("Relu", net.conv("image", 3, 24, 3, 2)), 24
    x = net.node("MaxPool", x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], strides=[2, 2])
    for outputs, blocks in SHUFFLE_STAGES:
        for _ in range(blocks):
            x, channels = _shuffle_block(net, x, channels, outputs), outputs
    return net.classifier(net.node("Relu", net.conv(x, channels, 1024)), 1024)


RESNET50 = Network("resnet50", exported("resnet50"), noise, resized=smaller_noise)
VIT = Network("vit-base", exported("vit"), noise, resized=partial(noise, batch=2))
MOBILENET = Network("mobilenetv3-small, seeded", mobilenet, noise, resized=smaller_noise, seeded=True)
SHUFFLENET = Network("shufflenetv2, seeded", shufflenet, noise, resized=smaller_noise, seeded=True)
WORKLOADS = [RESNET50, VIT, MOBILENET, SHUFFLENET]
