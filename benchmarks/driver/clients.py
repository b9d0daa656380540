"""The load on each kind of server. Each client checks the answers."""

import csv
import http.client
import json
import time
from pathlib import Path

from benchmarks.driver.processes import HOST, RunError, run_client
from benchmarks.driver.results import Load
from tools.bazel import ROOT

_SECONDS = 1
_CONNECTIONS = 50
_KEYS = 100_000


def echo(client: Path, port: int) -> Load:
    return Load(**json.loads(run_client([client, f"--port={port}", f"--seconds={_SECONDS}"])))


def kv(port: int, pipelined: bool) -> Load:
    """As many SETs as GETs. The percentiles are those of the slower command."""
    depth, count = (64, 1_280_000) if pipelined else (1, 80_000)
    address = ["-h", HOST, "-p", str(port)]
    options = f"--csv -t set,get -c {_CONNECTIONS} -P {depth} -r {_KEYS} -n {count}".split()
    start = time.monotonic()
    rows = list(csv.DictReader(run_client(["redis-benchmark", *address, *options]).splitlines()))
    seconds = time.monotonic() - start

    stored = int(run_client(["redis-cli", *address, "dbsize"]))
    expected = _KEYS * (1 - (1 - 1 / _KEYS) ** count)
    if abs(stored - expected) > _KEYS / 100:
        raise RunError(f"{count} SETs of random keys left {stored} keys, not about {expected:.0f}")
    p50, p99 = (max(float(row[f"p{p}_latency_ms"]) for row in rows) * 1000 for p in (50, 99))
    return Load(len(rows) * count, seconds, p50, p99)


def web(port: int, pipelined: bool) -> Load:
    connection = http.client.HTTPConnection(HOST, port, timeout=10)
    try:
        connection.request("GET", "/hello")
        response = connection.getresponse()
        if response.status != 200 or not response.read():
            raise RunError(f"GET /hello gave status {response.status}, or no text")
    except (OSError, http.client.HTTPException) as error:
        raise RunError(f"GET /hello failed: {error}") from None
    finally:
        connection.close()

    script = ROOT / "benchmarks/peers/wrk.lua"
    url = f"http://{HOST}:{port}/hello"
    depth = "16" if pipelined else "1"
    wrk = f"env CONNECTIONS={_CONNECTIONS} wrk -t1 -c{_CONNECTIONS} -d{_SECONDS}s".split()
    output = run_client([*wrk, "-s", script, url, "--", depth])
    summary = json.loads(output.splitlines()[-1])
    if errors := summary.pop("errors"):
        raise RunError(f"wrk saw {errors} errors")
    return Load(**summary)
