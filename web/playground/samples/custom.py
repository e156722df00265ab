import numpy as np

import onnx_wgsl as ow


@ow.operator(domain="example")
def Snake(x, *, alpha=1.0):
    wave = ow.kernels.pointwise("safe_sin({0})", x * alpha)
    return x + wave * wave / alpha


# All five steps become one kernel. Read it in the WGSL tab.
y = ow.ops.Snake(np.float32([0, 1, 2]), alpha=2.0)
print(await y.numpy_async())
