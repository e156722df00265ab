"""What native and browser tests share. A test that takes `draft` runs once for every case in `suites`."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pytest

import onnx_wgsl as ow
import suites
from onnx_wgsl.fixtures import Draft

os.environ["ONNX_WGSL_TUNING"] = "off"  # Whatever the developer has tuned, the tests run the defaults.


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--third-party", type=Path, metavar="DIR", help="also run the third-party fixtures in DIR")
    parser.addoption("--suite", action="append", metavar="NAME", help="take cases only from these sources")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "draft" in metafunc.fixturenames:
        metafunc.parametrize("draft", _drafts(metafunc.config), ids=lambda draft: draft.name)


@cache
def _drafts(config: pytest.Config) -> list[Draft]:
    sources = suites.sources(config.getoption("third_party"))
    chosen = config.getoption("suite") or sources
    if unknown := set(chosen) - set(sources):
        raise pytest.UsageError(f"no such suite: {', '.join(unknown)}. There are: {', '.join(sources)}")
    return [draft for name in chosen for draft in sources[name]()]


@pytest.fixture(autouse=True)
def default_settings() -> Iterator[None]:
    yield
    ow.configure()
