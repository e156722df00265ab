"""The int8 forms of a float model, as ONNX Runtime's own tool writes them."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import onnx
from onnxruntime import quantization

from .trial import Feeds

Int8Form = Literal["QDQ", "QOperator"]


class _Calibration:
    def __init__(self, samples: Iterable[Feeds]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> Feeds | None:
        return next(self._samples, None)


def quantize(model: bytes, form: Int8Form, samples: Iterable[Feeds]) -> bytes:
    """Quantize statically: uint8 activations, and int8 weights with a scale for each output channel."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "int8.onnx"
        quantization.quant_pre_process(
            onnx.load_from_string(model), path, skip_optimization=True, skip_symbolic_shape=True
        )
        quantization.quantize_static(
            path,
            path,
            _Calibration(samples),
            quant_format=quantization.QuantFormat[form],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        return path.read_bytes()
