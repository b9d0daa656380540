"""Headless Chromium, driven through ChromeDriver. It can reach nothing but 127.0.0.1.

with Browser() as browser:
    browser.visit(f"http://127.0.0.1:{server.port}/")
    browser.wait_for("return document.querySelector('li')")
"""

import base64
import contextlib
import http.client
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from tests.support.servers import PATIENCE, wait_until

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Chromium does not start as root with its sandbox.
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, width: int = 1000, height: int = 700) -> None:
        with contextlib.ExitStack() as stack:
            # The path of a Unix socket in here has to be short.
            home = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
            self._start_driver(stack, home)
            flags = [*_FLAGS, f"--user-data-dir={home}/profile", f"--window-size={width},{height}"]
            wishes = {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}
            self._path = "/session"
            self._path += "/" + self._call("POST", "", {"capabilities": wishes})["sessionId"]
            stack.callback(self._call, "DELETE", "")
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def visit(self, url: str) -> None:
        self._call("POST", "/url", {"url": url})

    def run(self, script: str) -> Any:
        """What the body of a JavaScript function returns."""
        return self._call("POST", "/execute/sync", {"script": script, "args": []})

    def wait_for(self, script: str) -> None:
        wait_until(lambda: self.run(script), script)

    def type(self, selector: str, keys: str) -> None:
        """A line break is the Enter key."""
        found = self._call("POST", "/element", {"using": "css selector", "value": selector})
        self._call("POST", f"/element/{next(iter(found.values()))}/value", {"text": keys})

    def screenshot(self) -> bytes:
        """A PNG file."""
        return base64.b64decode(self._call("GET", "/screenshot"))

    def _start_driver(self, stack: contextlib.ExitStack, home: str) -> None:
        log = Path(home, "driver.log")
        with log.open("w") as output:
            driver = subprocess.Popen(
                ["chromedriver", "--port=0"],
                stdout=output,
                env=os.environ | {"HOME": home, "TMPDIR": home},
            )
        stack.enter_context(driver)
        stack.callback(driver.terminate)
        ready = re.compile(r"started successfully on port (\d+)\.")
        wait_until(lambda: ready.search(log.read_text()), "ChromeDriver has started")
        self._port = int(ready.findall(log.read_text())[0])

    def _call(self, method: str, path: str, body: object = None) -> Any:
        link = http.client.HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE)
        with contextlib.closing(link):
            link.request(method, self._path + path, None if body is None else json.dumps(body))
            response = link.getresponse()
            value = json.load(response)["value"]
        if response.status != 200:
            raise AssertionError(f"{method} {path}: {value['message']}")
        return value
