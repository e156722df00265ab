"""Small models in ONNX's text form."""

import numpy as np
from onnx import numpy_helper
from onnx.parser import parse_model


def model(text, opset=21, **weights):
    """From `(inputs) => (outputs) { nodes }`, with `weights` as initializers."""
    proto = parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "my": 1]> test {text}')
    proto.graph.initializer.extend(numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items())
    return proto


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)
