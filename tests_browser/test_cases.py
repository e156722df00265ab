import pytest

from onnx_wgsl.browser.tab import Tab
from onnx_wgsl.fixtures import SCHEDULES, Draft, run_case


def test_case(tab: Tab, draft: Draft) -> None:
    result = tab.call(run_case, draft.resolve(), SCHEDULES)
    if result.status != "passed":
        pytest.fail(f"{result.status}: {result.message}", pytrace=False)
