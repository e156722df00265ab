"""The convolution tester: one seeded description drives every type and layout against a naive loop."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from onnx_wgsl.dtypes import Array
from onnx_wgsl.fixtures import Case, Draft, Tolerance
from onnx_wgsl.fixtures.build import Example, graph_case, node
from onnx_wgsl.fixtures.convolution import conv, qlinear_conv

CASES_PER_FORM = 12

Kind = Literal["float32", "float16", "uint8", "int8", "int8_per_channel"]
Layout = Literal["channels_first", "channels_last", "internal_nhwc"]

TOLERANCES = {"float32": Tolerance(1e-5, 1e-5), "float16": Tolerance(2e-3, 2e-3)}


@dataclass(frozen=True)
class Convolution:
    kind: Kind
    layout: Layout
    calls: tuple[tuple[int, ...], ...]
    """The batch and the input size of each call."""
    kernel: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    pads: tuple[int, ...] | Literal["SAME_UPPER", "SAME_LOWER"]
    groups: int
    group_inputs: int
    group_outputs: int
    bias: bool
    clamp: bool
    sparse: bool
    """Nine weights in ten are zero."""
    constant_weights: bool
    sliced: bool
    """The input is some of the channels of a wider tensor."""
    concatenated: bool
    """The output joins other channels in a Concat."""
    twin: bool
    """A second session holds the same weights, and takes every other call."""

    @property
    def quantized(self) -> bool:
        return "int8" in self.kind

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.kind.removesuffix("_per_channel"))

    @property
    def channel_axis(self) -> int:
        return 1 if self.layout == "channels_first" else -1

    @property
    def attributes(self) -> dict[str, Any]:
        padding = {"auto_pad": self.pads} if isinstance(self.pads, str) else {"pads": self.pads}
        return {"strides": self.strides, "dilations": self.dilations, "group": self.groups, **padding}

    def __str__(self) -> str:
        def sizes(values: tuple[int, ...]) -> str:
            return "x".join(map(str, values))

        flags = ("bias", "clamp", "sparse", "constant_weights", "sliced", "concatenated", "twin")
        return " ".join([
            f"{self.groups}x({self.group_inputs}->{self.group_outputs})",
            f"k{sizes(self.kernel)} s{sizes(self.strides)} d{sizes(self.dilations)}",
            self.pads if isinstance(self.pads, str) else f"p{sizes(self.pads)}",
            *(flag for flag in flags if getattr(self, flag)),
        ])  # fmt: skip


def cases() -> Iterator[Draft]:
    for kind in get_args(Kind):
        for layout in get_args(Layout):
            for seed in range(CASES_PER_FORM):
                description = describe(kind, layout, seed)
                name = f"{kind}/{layout}/{seed} {description}"
                yield Draft(name, partial(make_case, name, description, seed))


def describe(kind: Kind, layout: Layout, seed: int) -> Convolution:
    draw = random.Random(f"{kind} {layout} {seed}")
    rank = draw.choice([1, 2, 2, 2, 2, 3])
    largest = {1: 70, 2: 14, 3: 4}[rank]

    def each_axis(*choices: int) -> tuple[int, ...]:
        return tuple(draw.choice(choices) for _ in range(rank))

    def chance(probability: float) -> bool:
        return draw.random() < probability

    general = Convolution(
        kind,
        layout,
        calls=(),
        kernel=each_axis(1, 2, 3, 3, 5 if rank < 3 else 2),
        strides=each_axis(1, 1, 2, 3),
        dilations=each_axis(1, 1, 1, 2),
        pads=draw.choice([each_axis(0, 1, 2) + each_axis(0, 1, 2)] * 4 + ["SAME_UPPER", "SAME_LOWER"]),
        groups=1,
        group_inputs=draw.choice([1, 3, 4, 8, 13, 32]),
        group_outputs=draw.choice([1, 3, 4, 8, 17, 36]),
        bias=chance(0.6),
        clamp=chance(0.4),
        sparse=chance(0.2),
        constant_weights=chance(0.75),
        sliced=chance(0.25),
        concatenated=chance(0.25),
        twin=chance(0.25),
    )
    # The shapes that have kernels of their own are too rare to leave to chance, so the seeds take them in turn.
    ones, depthwise = (1,) * rank, replace(general, groups=draw.choice([3, 4, 8, 18]), group_inputs=1)
    chosen = [
        general,
        replace(general, groups=draw.randint(2, 4), group_inputs=draw.randint(2, 8), group_outputs=draw.randint(1, 8)),
        replace(depthwise, group_outputs=1),
        replace(depthwise, group_outputs=draw.randint(2, 4)),
        replace(general, kernel=ones, strides=ones, dilations=ones, pads=(0,) * 2 * rank),
        replace(general, kernel=(3,) * rank, strides=ones, dilations=ones, pads=ones * 2, group_inputs=16),
    ][seed % 6]

    pads = (0,) * 2 * rank if isinstance(chosen.pads, str) else chosen.pads
    smallest = [
        max(1, (taps - 1) * dilation + 1 - pads[axis] - pads[rank + axis])
        for axis, (taps, dilation) in enumerate(zip(chosen.kernel, chosen.dilations, strict=True))
    ]
    first, second = (
        (batch, *(size + draw.randint(0, largest) for size in smallest)) for batch in draw.sample([1, 2, 3], 2)
    )
    # The last call comes back to the first shape, and so replays a plan whose buffers the others have used.
    return replace(chosen, calls=(first, second, first))


def make_case(name: str, it: Convolution, seed: int) -> Case:
    rng = np.random.default_rng(seed)
    operands = _quantized_operands(it, rng) if it.quantized else _float_operands(it, rng)
    margin = int(rng.integers(1, 5))  # How many foreign channels lie on each side of a slice, or before the output.
    channels = it.groups * it.group_inputs
    low, high = np.array([-0.5, 0.75] if not it.quantized else np.quantile(_range(it.dtype), [0.35, 0.7]), it.dtype)

    stored: dict[str, Any] = dict(operands)
    if it.layout == "channels_last" and not it.quantized:
        stored["w"] = np.moveaxis(stored["w"], 1, -1).copy()  # NhwcConv alone wants its weights channels-last too.
    constants, weight_feeds = (stored, {}) if it.constant_weights else ({}, stored)

    nodes, value = [], "x"
    if it.sliced:
        constants |= {"start": [margin], "end": [margin + channels], "axis": [it.channel_axis]}
        nodes.append(node("Slice", "x start end axis", value := "slice"))
    operator, extra = _operator(it, clamp=[float(low), float(high)] if seed % 2 else None)
    nodes.append(node(operator, [value, *operands], value := "conv", **it.attributes, **extra))
    if it.clamp and "activation" not in extra:
        constants |= {"low": low, "high": high}
        nodes.append(node("Clip", [value, "low", "high"], value := "clamped"))
    if it.concatenated:
        nodes.append(node("Concat", ["other", value], value := "joined", axis=it.channel_axis))

    def example(number: int, batch: int, *size: int) -> Example:
        feeds = {"x": _random(rng, it.dtype, (batch, channels + 2 * margin * it.sliced, *size))}
        x = feeds["x"][:, margin:-margin] if it.sliced else feeds["x"]
        y = (qlinear_conv if it.quantized else conv)(x, *operands.values(), **it.attributes)
        if it.clamp:
            y = y.clip(low, high)
        if it.concatenated:
            feeds["other"] = _random(rng, it.dtype, (batch, margin, *y.shape[2:]))
            y = np.concatenate([feeds["other"], y], axis=1)
        laid_out = {key: np.moveaxis(array, 1, it.channel_axis).copy() for key, array in feeds.items()}
        return Example(laid_out | weight_feeds, {value: np.moveaxis(y, 1, it.channel_axis)}, number % 2 * it.twin)

    examples = [example(number, *call) for number, call in enumerate(it.calls)]
    opsets = {"com.ms.internal.nhwc": 10 if it.quantized else 11} if it.layout == "internal_nhwc" else None
    tolerance = TOLERANCES.get(it.kind)
    return graph_case(name, nodes, *examples, constants=constants, opsets=opsets, tolerance=tolerance).resolve()


def _operator(it: Convolution, clamp: list[float] | None) -> tuple[str, dict[str, Any]]:
    """The operator, and its attributes beyond the geometry. It takes `clamp` as an attribute if it has one for that."""
    match it.layout, it.quantized:
        case "channels_first", False if it.clamp and clamp:
            return "com.microsoft.FusedConv", {"activation": "Clip", "activation_params": clamp}
        case "channels_last", False:
            return "com.microsoft.NhwcConv", {}
        case "channels_last", True:
            return "com.microsoft.QLinearConv", {"channels_last": 1}
    domain = "com.ms.internal.nhwc" if it.layout == "internal_nhwc" else "ai.onnx"
    return f"{domain}.{'QLinearConv' if it.quantized else 'Conv'}", {}


def _float_operands(it: Convolution, rng: np.random.Generator) -> dict[str, Array]:
    """The inputs after `x`, in order, scaled so that outputs are near 1."""
    w = _weights(it, rng, zero=0)
    operands = {"w": (w / np.sqrt(w[0].size)).astype(it.dtype)}
    return operands | ({"bias": _random(rng, it.dtype, (len(w),))} if it.bias else {})


def _quantized_operands(it: Convolution, rng: np.random.Generator) -> dict[str, Array]:
    """The inputs after `x`, in order, scaled so that outputs fill their type and a few saturate."""
    filters = it.groups * it.group_outputs
    per_filter = (filters,) if it.kind == "int8_per_channel" else ()

    def zero_point(shape: tuple[int, ...] = ()) -> Array:
        return np.asarray(np.median(_range(it.dtype)) + rng.integers(-20, 20, shape)).astype(it.dtype)

    # Quantizers make signed weights symmetric, and kernels may count on it for speed. ONNX does not.
    symmetric = it.kind != "uint8" and rng.random() < 0.6
    w_zero_point = np.zeros(per_filter, it.dtype) if symmetric else zero_point(per_filter)
    w = _weights(it, rng, zero=w_zero_point.reshape(-1, *[1] * (len(it.kernel) + 1)))
    typical_sum = 74**2 * np.sqrt(max(1, w[0].size * (0.1 if it.sparse else 1)))  # A random byte deviates by 74.
    x_scale, w_scale = rng.uniform(0.01, 0.1), rng.uniform(0.005, 0.01, per_filter)
    operands = {
        "x_scale": np.asarray(x_scale, np.float32),
        "x_zero_point": zero_point(),
        "w": w,
        "w_scale": np.asarray(w_scale, np.float32),
        "w_zero_point": w_zero_point,
        "y_scale": np.asarray(x_scale * np.mean(w_scale) * typical_sum / 60, np.float32),
        "y_zero_point": zero_point(),
    }
    return operands | ({"bias": rng.normal(0, typical_sum / 2, filters).astype(np.int32)} if it.bias else {})


def _weights(it: Convolution, rng: np.random.Generator, zero: Array | int) -> Array:
    w = _random(rng, it.dtype, (it.groups * it.group_outputs, it.group_inputs, *it.kernel))
    return np.where(rng.random(w.shape) < 0.9, zero, w) if it.sparse else w


def _random(rng: np.random.Generator, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
    if dtype.kind == "f":
        return rng.standard_normal(shape).astype(dtype)
    return rng.integers(*_range(dtype), shape, dtype, endpoint=True)


def _range(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max
