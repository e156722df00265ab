"""ResNet-18 in float32 and in both int8 forms."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import skimage.data
from huggingface_hub import hf_hub_download
from onnx import NodeProto, TensorProto, helper, numpy_helper
from PIL import Image, ImageOps
from safetensors.numpy import load_file

from ..quantize import Int8Form, quantize
from ..trial import Array, Feeds
from . import Weights, Workload

CLASSES = 1000
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)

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


class _Graph:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, op: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def weight_and_bias(self, layer: str, norm: str | None, shape: tuple[int, ...]) -> list[str]:
        names = [f"{layer}.weight", f"{layer}.bias"]
        for name, value in zip(names, self.parameters(layer, norm, shape), strict=True):
            self.constants.append(numpy_helper.from_array(value.astype(np.float32), name))
        return names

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
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, "height", "width"])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", CLASSES])
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "resnet18", [image], [logits], graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
    )
    return model.SerializeToString()


def photographs(*names: str, size: tuple[int, int] = (224, 224)) -> Feeds:
    """A batch of scikit-image's pictures, prepared as the network was trained."""
    pictures = [ImageOps.fit(Image.fromarray(getattr(skimage.data, name)()).convert("RGB"), size) for name in names]
    batch = (np.array(pictures, np.float32) / 255 - MEAN) / DEVIATION
    return {"image": np.ascontiguousarray(batch.transpose(0, 3, 1, 2))}


def noise() -> Feeds:
    return {"image": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}


@cache
def int8_model(form: Int8Form, weights: Weights) -> bytes:
    samples = [photographs("astronaut", "camera", "chelsea", "coffee", "rocket"), noise()]
    return quantize(float_model(weights), form, samples)


# One flipped rounding cascades: ONNX Runtime's CPU results for the QDQ form move by 2% when its optimizer is off.
INT8_TOLERANCE = 0.03

FLOAT32 = Workload("resnet18 float32", float_model, noise)
QDQ = Workload("resnet18 int8 QDQ", partial(int8_model, "QDQ"), noise, INT8_TOLERANCE)
QOPERATOR = Workload("resnet18 int8 QOperator", partial(int8_model, "QOperator"), noise, INT8_TOLERANCE, stand_in=QDQ)
WORKLOADS = [FLOAT32, QDQ, QOPERATOR]
