import asyncio

import pytest

from onnx_wgsl.fixtures import BASELINE, SCHEDULES, Draft, run_case


def test_case(draft: Draft) -> None:
    result = asyncio.run(run_case(draft.resolve(), SCHEDULES + BASELINE))
    if result.status != "passed":
        pytest.fail(f"{result.status}: {result.message}", pytrace=False)
