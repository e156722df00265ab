"""The names that the samples of docs/models.md take for granted."""

import numpy as np

import onnx_wgsl as ow
from tests_native.models import model, normal

DECODER = """(int64[1, n] input_ids, int64[1, 8] attention_mask, float[1, 1, 8, 16] keys, float[1, 1, 8, 16] values)
    => (float[1, n, 16] logits, float[1, 1, 8, 16] new_keys, float[1, 1, 8, 16] new_values) {
    x = Gather(table, input_ids)
    length = ReduceSum<keepdims = 0>(attention_mask, one)
    position = Sub(length, one)
    last = Cast<to = 6>(position)
    logits, new_keys, new_values =
        com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>(x, x, x, keys, values, last, total)
}"""

image = normal(1, 3, 32, 32)
encoder = ow.InferenceSession("model.onnx")
head = ow.InferenceSession(model("(float[n, 10] features) => (float[n, 10] logits) { logits = Neg(features) }"))

session = ow.InferenceSession(model(DECODER, table=normal(16, 16), one=np.int64([1]), total=np.int32(8)))
key_heads, capacity, head_size, past_names = 1, 8, 16, ["keys", "values"]
tokens, _turns = [1, 2], iter([True, True, False])


def choose(logits):
    return [int(logits.argmax())] if next(_turns) else []
