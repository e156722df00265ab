import numpy as np

import onnx_wgsl as ow

x = np.float32([[1, -2, 3], [4, 5, -6]])
w = np.float32([[1, 0], [0, 1], [1, 1]])

# Results stay on the GPU between calls.
y = ow.ops.Softmax(ow.ops.MatMul(x, w))

print(y)
print(await y.numpy_async())
