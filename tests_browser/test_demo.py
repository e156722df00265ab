import asyncio

import numpy as np

from onnx_wgsl import demo
from onnx_wgsl.demo.pictures import bicubic, read


def test_the_demo_gives_the_same_bytes_as_natively(tab):
    small = np.asarray(bicubic(read(demo.SAMPLE), 1 / demo.SCALE))
    np.testing.assert_array_equal(tab.call(demo.enlarge, small), asyncio.run(demo.enlarge(small)), strict=True)
