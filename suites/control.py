"""Subgraphs, sequences, functions and computed shapes inside whole models. Each runs again with other values."""

import numpy as np
from onnx.parser import parse_model

from onnx_wgsl.fixtures.build import model_case, onnxruntime_reference

MODELS = {
    "if_on_a_computed_condition": """(float[n, 6] x) => (float[n, k] y) {
        total = ReduceSum<keepdims=0>(x)
        zero = Constant<value_float=0.0>()
        positive = Greater(total, zero)
        doubled = Add(x, x)
        chosen = If(positive) <
            then_branch = yes () => (float[n, k] a) { a = Concat<axis=1>(doubled, x) },
            else_branch = no () => (float[n, k] b) { b = Neg(doubled) }>
        y = Relu(chosen)
    }""",
    "loop_until_small": """(float[n, 6] x) => (float[n, 6] y, float[steps] peaks) {
        go = Constant<value = bool {1}>()
        half = Constant<value_float=0.5>()
        y, peaks = Loop(, go, x) <body =
        body (int64 i, bool c, float[n, 6] v) => (bool more, float[n, 6] w, float peak) {
            w = Mul(v, half)
            size = Abs(w)
            peak = ReduceMax<keepdims=0>(size)
            limit = Constant<value_float=0.01>()
            more = Greater(peak, limit)
        }>
    }""",
    "nested_loops_with_a_sequence": """(float[n, 6] x) => (float[m, 6] y) {
        shape = Shape(x)
        zero = Constant<value_int=0>()
        rows = Gather(shape, zero)
        go = Constant<value = bool {1}>()
        none = SequenceEmpty<dtype=1>()
        list = Loop(rows, go, none) <body = outer (int64 i, bool c, seq(float) s) => (bool c2, seq(float) s2) {
            row = Gather(x, i)
            sum = Loop(i, c, row) <body = inner (int64 j, bool d, float[6] v) => (bool d2, float[6] v2) {
                other = Gather(x, j)
                v2 = Add(v, other)
                d2 = Identity(d)
            }>
            s2 = SequenceInsert(s, sum)
            c2 = Identity(c)
        }>
        y = ConcatFromSequence<axis=0, new_axis=1>(list)
    }""",
    "scan_backwards_along_columns": """(float[n, 6] x) => (float[n] last, float[n, 6] y) {
        start = ReduceMax<keepdims=0, axes=[1]>(x)
        last, y = Scan(start, x) <num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1],
            scan_output_axes=[-1], scan_output_directions=[1],
            body = body (float[n] s, float[n] column) => (float[n] s2, float[n] out) {
                s2 = Add(s, column)
                out = Mul(s2, column)
            }>
    }""",
    "shapes_that_depend_on_data": """(float[n, 6] x) => (float[k] y, int64[k] counting) {
        zero = Constant<value_float=0.0>()
        positive = Greater(x, zero)
        places = NonZero(positive)
        pairs = Transpose(places)
        picked = GatherND(x, pairs)
        y = Sqrt(picked)
        ones = Cast<to=7>(positive)
        count = ReduceSum<keepdims=0>(ones)
        first = Constant<value_int=0>()
        step = Constant<value_int=1>()
        counting = Range(first, count, step)
    }""",
    "split_erase_and_map": """(float[n, 6] x) => (float[n, m] y, int64 length) {
        size = Constant<value_int=4>()
        parts = SplitToSequence<axis=1>(x, size)
        last = Constant<value_int=-1>()
        tail = SequenceAt(parts, last)
        longer = SequenceInsert(parts, tail, last)
        first = Constant<value_int=0>()
        shorter = SequenceErase(longer, first)
        mapped = SequenceMap(shorter, tail) <
            body = body (float[n, 2] a, float[n, 2] b) => (float[n, 2] c) { c = Mul(a, b) }>
        y = ConcatFromSequence<axis=1>(mapped)
        length = SequenceLength(longer)
    }""",
    "functions": """(float[n, 6] x) => (float[n, 6] y) {
        t = local.Twice<slope=0.25>(x)
        y = local.Leak<slope=0.5>(t, x)
    }
    <domain: "local", opset_import: ["": 17, "local": 1]>
    Twice <slope> (x) => (y) {
        t = local.Leak<slope: float = @slope>(x, x)
        y = local.Leak<slope: float = @slope>(t, x)
    }
    <domain: "local", opset_import: ["": 17]>
    Leak <slope> (x, shift) => (y) {
        t = LeakyRelu<alpha: float = @slope>(x)
        y = Sub(t, shift)
    }""",
}


def cases():
    rng = np.random.default_rng(0)
    runs = [
        {"x": rng.normal(mean, 1, (rows, 6)).astype(np.float32)} for rows, mean in [(5, 1), (5, -1), (5, 1), (2, 0)]
    ]
    for name, text in MODELS.items():
        model = parse_model(f'<ir_version: 10, opset_import: ["": 17, "local": 1]> {name} {text}')
        yield model_case(name, model, *runs, reference=onnxruntime_reference)
