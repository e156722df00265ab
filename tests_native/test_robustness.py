"""The right answer or a clear error, after which the runtime still works. A crash costs one check."""

import multiprocessing
import operator
import os
import signal
import subprocess
import sys
import warnings
from _thread import interrupt_main
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest

import onnx_wgsl as ow
from onnx_wgsl.device.native_api import lib
from onnx_wgsl.device.waiting import block
from robustness import endurance, lifetime, limits
from robustness.building import assert_equal, whole
from robustness.places import CHECKS, fuzz, in_process


@pytest.fixture(scope="module")
def call():
    with in_process() as call:
        yield call


@pytest.mark.parametrize("name", CHECKS)
def test_check(call, name):
    call(CHECKS[name])


def test_memory_stays_flat(call):
    call(endurance.changing_shapes, 280, 70)
    call(endurance.reopening, 30)


def test_graphs_far_deeper_than_the_stack(call):
    call(endurance.long_graph, "chain", 3000)
    call(endurance.long_lazy_chain, 5001)


def test_mutants_give_a_result_or_an_error(call):
    counts, failures = fuzz(call, call, models=range(250), fixtures=range(60))
    assert not failures, "\n".join(failures)
    assert counts["result"] > 20 < counts["error"]


def test_threads_share_a_session():
    ow.configure(poison=True)
    session, interval = ow.InferenceSession(lifetime.layer()), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda seed: block(lifetime.client(session, seed, runs=40), "nothing"), range(6)))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("proto", [limits.endless_loop(), limits.products(200)], ids=["endless loop", "long plan"])
def test_ctrl_c_stops_a_run(proto):
    session, x, pieces = ow.InferenceSession(proto), whole(64, 64), []

    def interrupt_the_third(work):
        pieces.append(work)
        if len(pieces) == 3:
            signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits one that ignores it
    try:
        with limits.in_pieces(session.gpu, 64**3, interrupt_the_third), pytest.raises(KeyboardInterrupt):
            session.run(None, {"x": x})
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(pieces) == 3
    assert_equal(ow.InferenceSession(limits.products(1)).run(None, {"x": x}), [x @ x])


def test_ctrl_c_during_the_wait_for_a_result_is_not_lost():
    session, x = ow.InferenceSession(limits.products(1)), ow.Tensor(whole(64, 64))
    session.run(None, {"x": x})
    poll, waits = lib.wgpuDevicePoll, []

    def interrupted(device, _wait, index):
        waits.append(device)
        list(map(operator.call, [interrupt_main, partial(poll, device, True, index)]))  # with no bytecode between

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with patch.dict(vars(lib), wgpuDevicePoll=interrupted), pytest.raises(KeyboardInterrupt):
            session.run(None, {"x": x})
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(waits) == 1
    assert_equal(session.run(None, {"x": x}), [x.numpy() @ x.numpy()])


def test_a_thread_that_outlives_the_main_one_can_compile():
    code = """if True:
        import threading, numpy as np, onnx_wgsl as ow
        ow.gpu()
        def late():
            threading.main_thread().join()
            print(ow.ops.Neg(np.float32(2)).numpy())
        threading.Thread(target=late).start()"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "-2.0\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_use_after_a_fork_is_an_error():
    session, x = ow.InferenceSession(lifetime.layer()), lifetime.ids(3)
    (tensor,) = session.run(None, {"x": x}, on_gpu=True)

    def child():
        for use in (lambda: session.run(None, {"x": x}), tensor.numpy, lambda: ow.InferenceSession(lifetime.layer())):
            with pytest.raises(ow.DeviceError, match="fork"):
                use()
        session.close()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    with warnings.catch_warnings(action="ignore"):  # about forking beside the driver's threads
        process.start()
    process.join(60)
    assert process.exitcode == 0
    assert_equal(session.run(None, {"x": x}), lifetime.expected(x))


def test_what_outlives_our_modules_is_dropped_quietly_at_exit():
    program = """
import os, sys, onnx_wgsl as ow
from robustness.lifetime import ids, layer
session = ow.InferenceSession(layer())
results = session.run(None, {"x": ids(3)}, on_gpu=True)
os.kept = session, results, -results[0], list(sys.modules.values())  # Python clears the oldest modules last
"""
    root = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=root)
    assert done.returncode == 0
    assert "Traceback" not in done.stderr
