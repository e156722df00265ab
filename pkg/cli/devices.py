"""`onnx-wgsl devices`: the adapters on this machine."""

from ..device.protocol import DEFAULT_LIMITS, LANGUAGE_FEATURES, OPTIONAL_FEATURES
from ..errors import DeviceError
from ..runtime.gpu import adapters
from .console import adapter_line, print_json, print_table, say
from .models import AsJson


def devices(as_json: AsJson = False) -> None:
    """List the WebGPU adapters, best first, with their features and limits."""
    from ..device.native_adapters import advice

    found = adapters()
    if as_json:
        print_json([vars(it) | {"features": sorted(it.features), "limits": dict(it.limits)} for it in found])
        return
    if not found:
        raise DeviceError(f"no WebGPU adapter was found. {advice()}")
    for number, it in enumerate(found, 1):
        say(f"{number}. {adapter_line(it)}")
    features = (
        [name, *("yes" if name in it.features else "no" for it in found), ""]
        for name in (*OPTIONAL_FEATURES, *sorted(LANGUAGE_FEATURES))
    )
    limits = ([name, *(f"{it.limits[name]:,}" for it in found), f"{usual:,}"] for name, usual in DEFAULT_LIMITS.items())
    print_table(["", *(f">Adapter {at + 1}" for at in range(len(found))), ">Baseline"], [*features, *limits])
    if len(found) > 1:
        say("", "The first is the default. For another, put part of its line in --adapter or ONNX_WGSL_ADAPTER.")
    if all(it.software for it in found):
        say("", f"No GPU was found. A software adapter gives right results, slowly. If there is a GPU: {advice()}")
