"""Drives headless Chromium over its DevTools pipe, for the web report's tests and benchmark."""

import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--no-first-run",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-breakpad",
    # It has no business on the network.
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
PATIENCE_SECONDS = 120
SHIFT = 8
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}


class Chromium:
    def __init__(self, directory: Path) -> None:
        """Starts a browser that keeps its state in `directory`. Call close() to end it."""
        flags = [*FLAGS, f"--user-data-dir={directory}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # it refuses to run as root otherwise
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", "chromium", *flags],
            stdin=requests,
            stdout=replies,
            stderr=subprocess.DEVNULL,
        )
        os.close(requests)
        os.close(replies)
        self._unread = b""
        self._last_id = 0
        self._session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.resize()
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.enable")

    def resize(self, width: int = 1440, height: int = 900) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def close(self) -> None:
        os.close(self._requests)  # it quits when the pipe ends
        self._process.wait(PATIENCE_SECONDS)
        os.close(self._replies)

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            ready = select.select([self._replies], [], [], PATIENCE_SECONDS)[0]
            data = os.read(self._replies, 1 << 20) if ready else b""
            if not data:
                raise RuntimeError("Chromium ended or does not answer")
            self._unread += data
        text, _, self._unread = self._unread.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: object) -> Any:
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params, **self._session}
        os.write(self._requests, json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._last_id:
            pass
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(f"{method} {params}: {reply}")
        return reply["result"]

    def evaluate(self, expression: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        return reply["result"].get("value")

    def wait_for(self, condition: str) -> None:
        self.evaluate(
            f"""new Promise(function poll(done, fail) {{
            if ({condition}) done();
            else if (performance.now() > {PATIENCE_SECONDS * 900}) fail(new Error('timed out'));
            else setTimeout(poll, 4, done, fail);
        }})"""
        )

    def load(self, url: str) -> None:
        """Loads a page afresh, even if only its fragment differs from the last."""
        if self.evaluate("location.href").partition("#")[0] == url.partition("#")[0]:
            self.load("about:blank")
        start = len(self.events)
        self.call("Page.navigate", url=url)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events[start:]):
            self._receive()

    def mouse(self, action: str, x: float, y: float, shift: bool = False) -> None:
        """The action is Moved, Pressed or Released."""
        self.call(
            "Input.dispatchMouseEvent",
            type="mouse" + action,
            x=x,
            y=y,
            clickCount=1,
            button="none" if action == "Moved" else "left",
            modifiers=SHIFT * shift,
        )

    def click(self, x: float, y: float, shift: bool = False) -> None:
        self.mouse("Pressed", x, y, shift)
        self.mouse("Released", x, y, shift)

    def press(self, *keys: str) -> None:
        """Each key is a character or a name such as ArrowDown."""
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            code = KEY_CODES.get(key, 0)
            self.call(
                "Input.dispatchKeyEvent",
                type="keyDown",
                key=key,
                text=text,
                windowsVirtualKeyCode=code,
            )
