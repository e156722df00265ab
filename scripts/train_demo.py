"""Train the demo's super-resolution network, and write it and its sample picture to pkg/demo.

Needs PyTorch, which nothing else here does: scripts/run pip install torch && scripts/run python scripts/train_demo.py
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import skimage.data
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from torch import Tensor
from torch.nn import functional

DEMO = Path(__file__).parent.parent / "pkg" / "demo"
PICTURES = ["brick", "camera", "coffee", "grass", "gravel", "immunohistochemistry", "rocket", "text"]
SCALE = 2
COLOURS = 3
WIDTHS = [COLOURS, 16, 16, 16, COLOURS * SCALE**2]
MARGIN = len(WIDTHS) - 1  # Each unpadded 3x3 convolution loses a pixel a side.
LEVEL = 1 / 255  # The scale of every activation, so that a colour passes from layer to layer unchanged.
STEPS, FLOAT_STEPS, BATCH, PATCH, LEARNING_RATE = 60_000, 50_000, 8, 32, 4e-3

Pixels = NDArray[np.uint8]


def rounded(values: Tensor) -> Tensor:
    """Round, letting the gradient straight through."""
    return values + (values.round() - values).detach()


class Layer:
    """A 3x3 convolution that saturates to [0, 1], as QLinearConv does to uint8.

    The graph has no Add for a skip connection. Instead the first three channels of each hidden layer copy the
    picture, and the last layer starts as nearest-neighbour enlargement of that copy.
    """

    def __init__(self, inputs: int, outputs: int, *, last: bool) -> None:
        copies = SCALE**2 if last else 1
        self.copy = torch.zeros(outputs, inputs, 3, 3)
        for channel in range(COLOURS * copies):
            self.copy[channel, channel // copies, 1, 1] = 1
        self.learns = torch.tensor([last or channel >= COLOURS for channel in range(outputs)])
        self.weight = (torch.randn_like(self.copy) * (0.1 if last else 1) / (9 * inputs) ** 0.5).requires_grad_()
        self.bias = torch.zeros(outputs, requires_grad=True)

    def floats(self) -> tuple[Tensor, Tensor]:
        learned = self.weight * self.learns.view(-1, 1, 1, 1)
        # Learned filters see no brightness, only its changes, which makes training converge far sooner.
        colour, features = learned[:, :COLOURS], learned[:, COLOURS:]
        colour = colour - colour.mean((2, 3), keepdim=True)
        return self.copy + torch.cat([colour, features], 1), self.bias * self.learns

    def integers(self) -> tuple[Tensor, Tensor, Tensor]:
        """The int8 weights, the int32 bias, and the weights' scale for each output channel."""
        weight, bias = self.floats()
        # A whole number of steps makes 1.0, with room to spare for the correction below.
        steps = (120 / weight.detach().abs().amax((1, 2, 3))).floor()
        exact = weight * steps.view(-1, 1, 1, 1)
        integers = rounded(exact)
        # The centre tap takes up each colour filter's rounding error, or flat colours would drift.
        integers[:, :COLOURS, 1, 1] += (exact - integers)[:, :COLOURS].sum((2, 3)).detach().round()
        return integers, rounded(bias * steps / LEVEL), 1 / steps

    def __call__(self, x: Tensor, *, quantized: bool) -> Tensor:
        if not quantized:
            return functional.conv2d(x, *self.floats()).clamp(0, 1)
        weight, bias, scale = self.integers()
        levels = functional.conv2d(x / LEVEL, weight, bias) * scale.view(-1, 1, 1)
        return rounded(levels).clamp(0, 255) * LEVEL


def training_pairs() -> Iterator[tuple[Pixels, Pixels]]:
    """Each picture at several sizes and slants, shrunk and whole."""
    for name in PICTURES:
        picture = Image.fromarray(getattr(skimage.data, name)()).convert("RGB")
        for zoom, angle in [(1.0, 0), (0.8, 0), (0.6, 0), (0.7, 20), (0.7, 45)]:
            width, height = (int(side * zoom) // SCALE for side in picture.size)
            turned = picture.rotate(angle, Image.Resampling.BICUBIC)
            whole = turned.resize((width * SCALE, height * SCALE), Image.Resampling.LANCZOS)
            yield np.asarray(whole.resize((width, height), Image.Resampling.BICUBIC)), np.asarray(whole)


def random_patch(pairs: list[tuple[Pixels, Pixels]], rng: np.random.Generator) -> list[Tensor]:
    """An input and its target, turned, recoloured and perhaps negated alike."""
    small, whole = pairs[rng.integers(len(pairs))]
    top, left = (rng.integers(side - PATCH + 1) for side in small.shape[:2])
    small = small[top:, left:][:PATCH, :PATCH]
    target = (PATCH - 2 * MARGIN) * SCALE
    whole = whole[(top + MARGIN) * SCALE :, (left + MARGIN) * SCALE :][:target, :target]
    turns, colours, negation = int(rng.integers(4)), rng.permutation(COLOURS), np.uint8(rng.choice([0, 255]))
    return [torch.from_numpy(np.rot90(patch, turns)[..., colours] ^ negation) for patch in (small, whole)]


def train() -> list[Layer]:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    pairs = list(training_pairs())
    layers = [Layer(*widths, last=index == MARGIN) for index, widths in enumerate(pairwise(WIDTHS), 1)]
    optimizer = torch.optim.Adam([tensor for layer in layers for tensor in (layer.weight, layer.bias)])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEPS, pct_start=0.05)
    for step in range(STEPS):
        patches = zip(*(random_patch(pairs, rng) for _ in range(BATCH)), strict=True)
        x, target = (torch.stack(side).permute(0, 3, 1, 2) * LEVEL for side in patches)
        for layer in layers:
            x = layer(x, quantized=step >= FLOAT_STEPS)
        loss = functional.smooth_l1_loss(functional.pixel_shuffle(x, SCALE), target, beta=4 * LEVEL)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 5000 == 0:
            print(f"step {step} of {STEPS}: loss {loss.item() / LEVEL:.2f} levels", flush=True)
    return layers


def export(layers: list[Layer]) -> onnx.ModelProto:
    constants: dict[str, NDArray[np.generic]] = {"level": np.array(LEVEL, np.float32), "zero": np.array(0, np.uint8)}
    activation = ["level", "zero"]
    nodes, x = [], "picture"
    for index, layer in enumerate(layers, 1):
        name = f"conv{index}"
        weight, bias, scale = (tensor.detach().numpy() for tensor in layer.integers())
        constants[f"{name}.weight"] = weight.round().astype(np.int8)
        constants[f"{name}.bias"] = bias.round().astype(np.int32)
        constants[f"{name}.scale"] = scale
        constants[f"{name}.zero"] = np.zeros_like(scale, np.int8)
        inputs = [x, *activation, f"{name}.weight", f"{name}.scale", f"{name}.zero", *activation, f"{name}.bias"]
        nodes.append(helper.make_node("QLinearConv", inputs, [name], name, kernel_shape=[3, 3]))
        x = name
    nodes += [
        helper.make_node("DequantizeLinear", [x, *activation], ["blocks"], "dequantize"),
        helper.make_node("DepthToSpace", ["blocks"], ["enlarged"], "shuffle", blocksize=SCALE, mode="CRD"),
    ]
    graph = helper.make_graph(
        nodes,
        "enlarge",
        [helper.make_tensor_value_info("picture", TensorProto.UINT8, ["batch", COLOURS, "height", "width"])],
        [helper.make_tensor_value_info("enlarged", TensorProto.FLOAT, ["batch", COLOURS, "new_height", "new_width"])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 21)])
    onnx.checker.check_model(model, full_check=True)
    return model


if __name__ == "__main__":
    onnx.save(export(train()), DEMO / "enlarge.onnx")
    sample = Image.fromarray(skimage.data.astronaut()[:384, 64:448])
    sample.save(DEMO / "astronaut.webp", lossless=True, quality=100, method=6)
