"""ONNX's own node tests, from the installed `onnx`, with its tolerances. Integers must be exact."""

import warnings

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

from onnx_wgsl.fixtures import EXACT, Tolerance
from onnx_wgsl.fixtures.build import Example, model_case

OUT_OF_SCOPE = {"ImageDecoder", "TfIdfVectorizer", "Bernoulli"}
# These expect the very numbers that NumPy's generator draws.
RANDOM_DRAWS = {f"test_training_dropout{ending}" for ending in ("", "_mask", "_default", "_default_mask")}


def in_scope(test):
    graph = test.model.graph
    strings = any(
        value.type.tensor_type.elem_type == onnx.TensorProto.STRING for value in (*graph.input, *graph.output)
    )
    foreign = any(node.domain or node.op_type in OUT_OF_SCOPE for node in graph.node)
    return not (strings or foreign or "_expanded" in test.name or test.name in RANDOM_DRAWS)


def node_tests():
    with warnings.catch_warnings(action="ignore"):  # the generators overflow and divide by zero on purpose
        return [test for test in load_model_tests(kind="node") if in_scope(test)]


def _value(value):
    if isinstance(value, list):
        return [_value(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return None if value is None else np.asarray(value)


def _named(declared, values):
    return {info.name: _value(value) for info, value in zip(declared, values, strict=False)}


def _exact_inverse_dft(feeds):
    """ONNX states rounding noise of 1.9e-7 where the answer is 0, and allows 1e-7. This is the answer itself."""
    signal = np.fft.ifft(feeds[0].astype(np.float64) @ [1, 1j], axis=1)
    return [np.stack([signal.real, signal.imag], axis=-1).astype(np.float32)]


CORRECTED = dict.fromkeys(["test_dft_inverse", "test_dft_inverse_opset19"], _exact_inverse_dft)


def cases():
    for test in node_tests():
        graph = test.model.graph
        data_sets = [(x, CORRECTED[test.name](x) if test.name in CORRECTED else y) for x, y in test.data_sets]
        runs = [Example(_named(graph.input, feeds), _named(graph.output, results)) for feeds, results in data_sets]
        types = [onnx.TensorProto.DataType.Name(output.type.tensor_type.elem_type) for output in graph.output]
        relative = max(test.rtol, 2**-6) if "BFLOAT16" in types else test.rtol  # as ONNX's own runner has it
        tolerance = EXACT if all("INT" in name for name in types) else Tolerance(test.atol, relative)
        yield model_case(f"{graph.node[-1].op_type}/{test.name}", test.model, *runs, tolerance=tolerance)
