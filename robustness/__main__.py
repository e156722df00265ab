"""The slow runs: fuzzing, endurance, long graphs, and long axes on every driver."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import suites
from onnx_wgsl.browser.site import build_site
from onnx_wgsl.browser.tab import open_tab
from onnx_wgsl.fixtures import SCHEDULES, Result
from onnx_wgsl.matrix.backends import native_backends

from . import endurance
from .places import Call, fuzz, in_process, in_tab

PARTS = ("fuzz", "memory", "graphs", "drivers")
NODES = 50_000
MOST_GROWTH = 2.5  # of the time for each node, between a graph and one five times as long


def _fuzz(call: Call, native: Call, mutants: range) -> Iterator[str]:
    counts, failures = fuzz(call, native, mutants, mutants[: len(mutants) // 4])
    print(f"  mutants: {dict(counts)}")
    yield from failures


def _memory(call: Call) -> None:
    runs = {
        "10,000 runs of 80 shapes": (endurance.changing_shapes, 10_000, 80),
        "200 rounds of opening and closing": (endurance.reopening, 200),
    }
    for name, run in runs.items():
        before, after = call(*run, timeout=1800)
        print(f"  {name}: {', '.join(f'{key} {before[key]:,} to {after[key]:,}' for key in before)}")
    call(endurance.past_one_binding)


def _graphs(call: Call) -> Iterator[str]:
    for kind in ("chain", "fan"):
        short, long = (call(endurance.long_graph, kind, count) for count in (NODES // 5, NODES))
        print(f"  seconds for a {kind} of {NODES // 5:,} nodes: {short}, and of {NODES:,}: {long}")
        yield from (f"{kind}: {step} is not linear" for step in long if long[step] > 5 * MOST_GROWTH * short[step])
    call(endurance.long_lazy_chain, NODES)


def _drivers() -> Iterator[str]:
    cases = [draft.resolve() for draft in suites.sources()["long_axes"]()]
    for backend in native_backends():
        results: list[Result] = []
        backend.run(cases, SCHEDULES, results.append)
        failed = [result for result in results if result.status != "passed"]
        print(f"{backend.name}: {len(results) - len(failed)} of {len(results)} cases with long axes pass")
        yield from (f"{result.name}: {result.message}" for result in failed)


def _failures(options: argparse.Namespace) -> Iterator[str]:
    parts = options.only or PARTS
    with ExitStack() as stack:
        call = native = stack.enter_context(in_process())
        for place in options.place or ("native", "browser"):
            print(place)
            if place == "browser":
                site = build_site(Path(stack.enter_context(TemporaryDirectory())))
                call = in_tab(stack.enter_context(open_tab(site)))
            if "memory" in parts:
                _memory(call)
            if "graphs" in parts:
                yield from _graphs(call)
            if "fuzz" in parts:
                yield from _fuzz(call, native, range(options.seed, options.seed + options.mutants))
            if "drivers" in parts and place == "native":
                yield from _drivers()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run only these parts")
    parser.add_argument("--place", action="append", choices=("native", "browser"), help="by default both")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first mutant")
    parser.add_argument("--mutants", type=int, default=8000, help="of models; a quarter as many of fixture files")
    failures = 0
    for failure in _failures(parser.parse_args()):
        print(f"FAILED {failure}")
        failures += 1
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
