"""ResNet-18 in float32 and in both int8 forms."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from ..quantize import Int8Form, quantize
from ..trial import Array
from . import Network, Weights
from ._building import Builder
from ._pictures import IMAGE, noise, photographs, smaller_noise

CLASSES = 1000

# Gives the weight and bias of a layer, from its name in timm, its batch norm's name, and the weight's shape.
Parameters = Callable[[str, str | None, tuple[int, ...]], tuple[Array, Array]]


def real_parameters() -> Parameters:
    state = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))

    def parameters(layer: str, norm: str | None, _shape: tuple[int, ...]) -> tuple[Array, Array]:
        weight = state[f"{layer}.weight"]
        if norm is None:
            return weight, state[f"{layer}.bias"]
        # Exporters fold each batch norm into the convolution before it.
        gain = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + 1e-5)
        return weight * gain.reshape(-1, 1, 1, 1), state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * gain

    return parameters


def seeded_parameters() -> Parameters:
    rng = np.random.default_rng(0)

    def parameters(_layer: str, _norm: str | None, shape: tuple[int, ...]) -> tuple[Array, Array]:
        return rng.normal(0, np.prod(shape[1:]) ** -0.5, shape), rng.normal(0, 0.1, shape[0])

    return parameters


class _Graph(Builder):
    def __init__(self, parameters: Parameters) -> None:
        super().__init__()
        self.parameters = parameters

    def weight_and_bias(self, layer: str, norm: str | None, shape: tuple[int, ...]) -> list[str]:
        names = [f"{layer}.weight", f"{layer}.bias"]
        values = self.parameters(layer, norm, shape)
        return [self.constant(value.astype(np.float32), name) for name, value in zip(names, values, strict=True)]

    def conv(self, x: str, layer: str, norm: str, inputs: int, outputs: int, size: int, stride: int) -> str:
        constants = self.weight_and_bias(layer, norm, (outputs, inputs, size, size))
        window: dict[str, Any] = {"kernel_shape": [size] * 2, "pads": [size // 2] * 4, "strides": [stride] * 2}
        return self.node("Conv", x, *constants, name=layer, dilations=[1, 1], group=1, **window)

    def block(self, x: str, name: str, inputs: int, outputs: int) -> str:
        stride = outputs // inputs
        y = self.node("Relu", self.conv(x, f"{name}.conv1", f"{name}.bn1", inputs, outputs, 3, stride))
        y = self.conv(y, f"{name}.conv2", f"{name}.bn2", outputs, outputs, 3, 1)
        if stride > 1:
            x = self.conv(x, f"{name}.downsample.0", f"{name}.downsample.1", inputs, outputs, 1, stride)
        return self.node("Relu", self.node("Add", y, x))


@cache
def float_model(weights: Weights) -> bytes:
    graph = _Graph(real_parameters() if weights == "real" else seeded_parameters())
    x = graph.node("Relu", graph.conv("image", "conv1", "bn1", 3, 64, 7, 2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], strides=[2, 2], ceil_mode=0)
    for stage, (inputs, outputs) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
        x = graph.block(x, f"layer{stage}.0", inputs, outputs)
        x = graph.block(x, f"layer{stage}.1", outputs, outputs)
    x = graph.node("Flatten", graph.node("GlobalAveragePool", x), axis=1)
    graph.node("Gemm", x, *graph.weight_and_bias("fc", None, (CLASSES, 512)), name="logits", transB=1)
    return graph.model(IMAGE, ["logits"])


@cache
def int8_model(form: Int8Form, weights: Weights) -> bytes:
    samples = [photographs("astronaut", "camera", "chelsea", "coffee", "rocket"), noise()]
    return quantize(float_model(weights), form, samples)


# One flipped rounding cascades: ONNX Runtime's CPU results for the QDQ form move by 2% when its optimizer is off.
INT8_TOLERANCE = 0.03

_resnet = partial(Network, feeds=noise, resized=smaller_noise, seeded=True)
FLOAT32 = _resnet("resnet18 float32", float_model)
QDQ = _resnet("resnet18 int8 QDQ", partial(int8_model, "QDQ"), tolerance=INT8_TOLERANCE)
QOPERATOR = _resnet("resnet18 int8 QOperator", partial(int8_model, "QOperator"), tolerance=INT8_TOLERANCE, stand_in=QDQ)
WORKLOADS = [FLOAT32, QDQ, QOPERATOR]
