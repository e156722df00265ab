"""Find the installed browsers, and hold a page open in one, headless and with WebGPU on."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..errors import Error

_PROGRAM_FOLDERS = [os.environ.get(key, "") for key in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")]


def _places(commands: str, macos: str, windows: str) -> list[str]:
    return [*commands.split(), f"/Applications/{macos}", *(f"{root}/{windows}" for root in _PROGRAM_FOLDERS if root)]


PLACES = {
    "chrome": _places(
        "google-chrome google-chrome-stable",
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Google/Chrome/Application/chrome.exe",
    ),
    "chromium": _places(
        "chromium chromium-browser", "Chromium.app/Contents/MacOS/Chromium", "Chromium/Application/chrome.exe"
    ),
    "edge": _places(
        "microsoft-edge",
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Microsoft/Edge/Application/msedge.exe",
    ),
    "firefox": _places("firefox firefox-esr", "Firefox.app/Contents/MacOS/firefox", "Mozilla Firefox/firefox.exe"),
}

FIREFOX_PREFERENCES = {
    "dom.webgpu.enabled": True,
    "dom.webgpu.allow-in-parent": True,
    "gfx.webgpu.ignore-blocklist": True,
    # A fresh profile would call home for updates and telemetry. The page is at an address, so it needs no names.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


def installed_browsers() -> dict[str, str]:
    """Executables by browser name."""
    found = {name: next(filter(None, map(shutil.which, places)), None) for name, places in PLACES.items()}
    return {name: executable for name, executable in found.items() if executable}


def find_browser(name: str | None = None) -> tuple[str, str]:
    """The name and executable of a browser: by default the first installed of Chrome, Chromium and Edge."""
    installed = installed_browsers()
    wanted = [name] if name else ["chrome", "chromium", "edge"]
    for each in wanted:
        if each in installed:
            return each, installed[each]
    raise Error(f"no browser found: install {' or '.join(wanted)}, or put it on PATH")


def playwright_options(name: str | None = None) -> dict[str, Any]:
    """Arguments for Playwright's `chromium.launch`."""
    flags = ["--enable-unsafe-webgpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    if sys.platform == "linux" and Path("/dev/dri").exists():
        flags += ["--enable-features=Vulkan", "--use-angle=vulkan"]  # Without these a real GPU goes unused there.
    return {"executable_path": find_browser(name)[1], "args": flags}


def hold_page(name: str | None, url: str, environment: Mapping[str, str], stop: threading.Event) -> None:
    """Keep `url` open until `stop` is set. Raises if the browser ends first."""
    name, executable = find_browser(name)
    if name == "firefox":
        _hold_firefox(executable, url, {**os.environ, **environment}, stop)
    else:
        asyncio.run(_hold_chromium(name, url, {**os.environ, **environment}, stop))
    if not stop.is_set():
        raise Error(f"{name} crashed or closed the page")


async def _hold_chromium(name: str, url: str, environment: Mapping[str, str], stop: threading.Event) -> None:
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**playwright_options(name), env=dict(environment))
        page = await browser.new_page()
        crashed = threading.Event()
        page.on("crash", lambda _: crashed.set())
        await page.goto(url)
        await asyncio.to_thread(_wait, stop, lambda: crashed.is_set() or page.is_closed())
        await browser.close()


def _hold_firefox(executable: str, url: str, environment: Mapping[str, str], stop: threading.Event) -> None:
    # Playwright drives only its own patched Firefox, so the installed one is started directly.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in FIREFOX_PREFERENCES.items())
        Path(profile, "user.js").write_text("".join(lines), encoding="utf-8")
        command = [executable, "--headless", "--no-remote", "--profile", profile, url]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as firefox:
            _wait(stop, lambda: firefox.poll() is not None)
            firefox.terminate()


def _wait(stop: threading.Event, ended: Callable[[], bool]) -> None:
    while not stop.wait(0.2) and not ended():
        pass
