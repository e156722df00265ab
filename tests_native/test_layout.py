"""Layouts against NumPy's own views."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices

from onnx_wgsl.layout import Layout

seeded = settings(derandomize=True, deadline=None, max_examples=300)


def positions(layout):
    return layout.offset + np.tensordot(np.array(layout.strides, int), np.indices(layout.shape), 1)


@st.composite
def views(draw):
    shape = draw(array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6))
    key = draw(basic_indices(shape, allow_newaxis=True))
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape)[key]
    layout = Layout.dense(shape).select(key if isinstance(key, tuple) else (key,))
    axes = draw(st.permutations(range(np.ndim(array))))
    return layout.pick(axes), np.transpose(array, axes)


@seeded
@given(views())
def test_indexing_and_transposing_reach_the_same_elements(view):
    layout, array = view
    np.testing.assert_array_equal(positions(layout), array, strict=True)
    np.testing.assert_array_equal(positions(layout.merged()).ravel(), array.ravel())
    if array.size:
        assert layout.contiguous == np.array_equal(array.ravel(), np.arange(array.size))


@seeded
@given(views(), st.randoms())
def test_a_reshape_is_a_view_whenever_numpys_is(view, random):
    layout, array = view
    shape, left = [], array.size
    for _ in range(3):
        shape.append(random.choice([size for size in range(1, left + 1) if left % size == 0] or [1]))
        left //= shape[-1]
    expected = array.reshape(*shape, left)
    reshaped = layout.reshape(expected.shape)
    if reshaped is None:
        assert not np.shares_memory(expected, array)
    else:
        np.testing.assert_array_equal(positions(reshaped), expected)
