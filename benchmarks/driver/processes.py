"""Runs measured programs: on a chosen CPU, for a bounded time, and never past the driver."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HOST = "127.0.0.1"
_TIMEOUT_SECONDS = 120

Command = list[str | Path]


class RunError(Exception):
    """One measurement failed. The others go on."""


def _confined(command: Command, cpu: int | None) -> Command:
    pinned = [] if cpu is None else ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[cpu])]
    return ["setpriv", "--pdeathsig=KILL", *pinned, *command]


def run(command: Command, cpu: int | None = None) -> str:
    """Returns the standard output. `cpu` counts among those that the driver may use."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(
            _confined(command, cpu),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise RunError(f"{name} did not finish in {_TIMEOUT_SECONDS} s") from None
    if result.returncode != 0:
        output = (result.stdout + result.stderr).strip()
        raise RunError(f"{name} ended with status {result.returncode}: {output}")
    return result.stdout


def run_client(command: Command) -> str:
    """Runs on another CPU than servers do."""
    return run(command, cpu=-1)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass
class Server:
    pid: int
    port: int

    def cpu_nanoseconds(self) -> int:
        """Time on a CPU so far, in the program and the kernel, over all threads."""
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads)


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def serving(command: Command, port: int) -> Iterator[Server]:
    """Starts a server on the first CPU, and waits until it listens."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            _confined(command, cpu=0), stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            deadline = time.monotonic() + _TIMEOUT_SECONDS
            while not _accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RunError(f"{Path(command[0]).name} did not start: {log.read().strip()}")
                time.sleep(0.02)
            yield Server(process.pid, port)
        finally:
            process.kill()
            process.wait()
