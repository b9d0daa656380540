"""Starts a server example for a test, and talks to it over loopback.

    with Server(os.environ["KV"], "--loops=2") as server:
        client = server.connect()
        client.sendall(b"PING\\r\\n")
        assert read_exactly(client, 7) == b"+PONG\\r\\n"

Leaving the block stops the server with SIGTERM, and fails unless it exits with 0.
"""

import os
import re
import resource
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

# Seconds. It bounds every wait, and only a failing test reaches it.
PATIENCE = 120


def wait_until(condition: Callable[[], object], what: str) -> None:
    """Returns once `condition` gives something true."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.01)


def connect(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)


def read_exactly(client: socket.socket, size: int) -> bytes:
    """Gives fewer bytes only if the stream ends first."""
    data = bytearray()
    while len(data) < size and (piece := client.recv(min(size - len(data), 1 << 20))):
        data += piece
    return bytes(data)


def read_to_end(client: socket.socket) -> bytes:
    return b"".join(iter(lambda: client.recv(1 << 20), b""))


class Server:
    """A program that takes --port=0 and prints "listening on HOST:PORT"."""

    def __init__(self, program: str, *flags: str) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (stop() closes it)
        self._clients: list[socket.socket] = []
        self.process = subprocess.Popen(
            [program, "--port=0", *flags], stdout=subprocess.PIPE, stderr=self._errors, bufsize=0
        )
        # What it has printed, as far as expect() has read.
        self.lines: list[str] = []
        try:
            self.port = int(self.expect(r"^listening on .*:(\d+)$")[1])
        except BaseException:
            self.process.kill()
            self.process.wait()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def expect(self, pattern: str) -> re.Match[str]:
        """The first line of standard output that matches, waiting for it if need be."""
        output = self.process.stdout
        assert output is not None
        while True:
            for line in self.lines:
                if match := re.search(pattern, line):
                    return match
            data = output.readline() if select.select([output], [], [], PATIENCE)[0] else b""
            if not data:
                raise AssertionError(f"no line matches {pattern}: {self.lines} {self.errors()}")
            self.lines.append(data.decode().rstrip("\n"))

    def connect(self) -> socket.socket:
        """A connection that is closed when the server is stopped."""
        self._clients.append(connect(self.port))
        return self._clients[-1]

    def errors(self) -> str:
        """Its standard error so far."""
        return os.pread(self._errors.fileno(), 1 << 20, 0).decode(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Does nothing the second time."""
        if self._errors.closed:
            return
        for client in self._clients:
            client.close()
        with self._errors, self.process:
            self.process.send_signal(how)
            try:
                status = self.process.wait(PATIENCE)
            finally:
                self.process.kill()
            if status != 0:
                raise AssertionError(f"the server exited with {status}: {self.errors()}")

    def limit_descriptors(self, count: int) -> None:
        _, hard = resource.prlimit(self.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(self.process.pid, resource.RLIMIT_NOFILE, (count, hard))

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def resident_bytes(self, peak: bool = False) -> int:
        return 1024 * _status(Path(f"/proc/{self.process.pid}"), "VmHWM" if peak else "VmRSS")

    def wakeups(self) -> int:
        """How often its threads have gone to sleep."""
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(_status(thread, "voluntary_ctxt_switches") for thread in threads)

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def _status(task: Path, field: str) -> int:
    return int((task / "status").read_text().split(f"\n{field}:")[1].split()[0])
