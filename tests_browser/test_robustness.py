"""The right answer or a clear error under Pyodide, where WebGPU's own way to fail is a buffer of zeros."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from onnx_wgsl.browser.tab import open_tab
from robustness import endurance
from robustness.places import CHECKS, Call, fuzz, in_tab


@pytest.fixture(scope="module")
def call(site: Path) -> Iterator[Call]:
    """In a tab whose memory no other test has used."""
    with open_tab(site) as tab:
        yield in_tab(tab)


@pytest.mark.parametrize("name", CHECKS)
def test_check(call: Call, name: str) -> None:
    call(CHECKS[name])


def test_memory_stays_flat(call: Call) -> None:
    call(endurance.changing_shapes, 140, 70)
    call(endurance.reopening, 30)


def test_graphs_far_deeper_than_the_stack(call: Call) -> None:
    call(endurance.long_graph, "chain", 3000)
    call(endurance.long_lazy_chain, 5001)


def test_mutants_give_a_result_or_an_error(call: Call) -> None:
    counts, failures = fuzz(call, call, models=range(250, 350), fixtures=())
    assert not failures, "\n".join(failures)
    assert counts["result"] > 10 < counts["error"]
