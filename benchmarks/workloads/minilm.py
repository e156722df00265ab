"""The sentence encoder all-MiniLM-L6-v2 in float32, in float16, and dynamically quantized to int8."""

from functools import partial

import numpy as np
import onnx

from ..trial import Feeds, embedding_error
from . import Network, Weights
from ._sources import downloaded

REPOSITORY = "Xenova/all-MiniLM-L6-v2"


def tokens(length: int = 128, batch: int = 1) -> Feeds:
    """Seeded words, of which the last eighth is padding."""
    ids = np.random.default_rng(0).integers(2000, 30000, (batch, length))
    mask = np.ones_like(ids)
    mask[:, length - length // 8 :] = 0
    return {"input_ids": ids * mask, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def float16_model(weights: Weights) -> bytes:
    from onnxruntime.transformers.float16 import convert_float_to_float16  # Importing this changes sys.path.

    model: onnx.ModelProto = convert_float_to_float16(onnx.load(str(FLOAT32.model(weights))), keep_io_types=True)
    return model.SerializeToString()


_minilm = partial(Network, feeds=tokens, resized=partial(tokens, 96))
FLOAT32 = _minilm("minilm float32", downloaded(REPOSITORY, "onnx/model.onnx"))
FLOAT16 = _minilm("minilm float16", float16_model, tolerance=1e-3, measure=embedding_error, baseline=True)
# One flipped rounding cascades, so single values can differ by several percent between any two runtimes.
INT8 = _minilm(
    "minilm int8",
    downloaded(REPOSITORY, "onnx/model_quantized.onnx"),
    tolerance=0.02,
    measure=embedding_error,
    stand_in=FLOAT32,
)
WORKLOADS = [FLOAT32, FLOAT16, INT8]

# Each of int8's 24 DynamicQuantizeLinear nodes adds up to three: two to find the range, and one to round.
MOST_DISPATCHES = {FLOAT32.name: 70, FLOAT16.name: 70, INT8.name: 70 + 3 * 24}
