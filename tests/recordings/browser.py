"""Headless Chromium, driven over the DevTools pipe."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

# On Ubuntu, only Chrome's own package may start the browser's sandbox.
PROGRAMS = [
    "google-chrome",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
]
FLAGS = """--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync --no-proxy-server
    --disable-extensions --hide-scrollbars --disable-lcd-text --force-color-profile=srgb
    --disable-partial-raster --disable-dev-shm-usage --use-mock-keychain"""
# Chromium listens on descriptor 3 and answers on 4, which Popen cannot arrange.
ON_DESCRIPTORS_3_AND_4 = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]


class Tab:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests, self.replies = requests, replies
        self.unread = b""
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            piece = os.read(self.replies.fileno(), 1 << 20)
            if not piece:
                raise RuntimeError("the browser has quit")
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **params: object) -> Any:
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.requests.write(json.dumps(request).encode() + b"\0")
        self.requests.flush()
        while "id" not in (reply := self.receive()):
            pass
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(f"{method} {params}: {reply}")
        return reply["result"]

    def run(self, function: str, *arguments: object) -> Any:
        """Calls a function of the page."""
        call = f"{function}(...{json.dumps(arguments)})"
        reply = self.call("Runtime.evaluate", expression=call, returnByValue=True)
        return reply["result"].get("value")

    def open(self, url: str, width: int, height: int) -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Page.navigate", url=url)
        while self.receive().get("method") != "Page.loadEventFired":
            pass


@contextmanager
def new_tab() -> Iterator[Tab]:
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        raise SystemExit("recording needs Chromium or Chrome; scripts/test installs it")
    # Chromium refuses to start its sandbox as root.
    flags = FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else [])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*ON_DESCRIPTORS_3_AND_4, program, *flags, f"--user-data-dir={profile}"]
        # The browser quits when its pipe closes.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as browser:
            assert browser.stdin and browser.stdout
            yield Tab(browser.stdin, browser.stdout)
