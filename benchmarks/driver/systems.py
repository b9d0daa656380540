"""How each system runs each workload, and what must be installed and built first."""

import atexit
import functools
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.driver import clients
from benchmarks.driver.processes import HOST, Command, RunError, free_port, run, run_client, serving
from benchmarks.driver.results import Sample
from benchmarks.driver.workloads import Case
from tools.bazel import ROOT, build

# Built programs, by label.
Programs = dict[str, Path]

_PEERS = ROOT / "benchmarks/peers"
_ECHO_CLIENT = "//benchmarks/peers:echo_client"


@dataclass
class Runner:
    run: Callable[[Case, Programs], Sample]
    labels: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()


def _google_benchmark(label: str, *packages: str) -> Runner:
    def measure(case: Case, programs: Programs) -> Sample:
        options = [f"--benchmark_filter=^{case}(/|$)", "--benchmark_format=json"]
        output = run([programs[label], *options])
        if not output.strip():
            raise RunError(f"{label} has no benchmark {case}")
        result = json.loads(output)["benchmarks"][0]
        if result.get("error_occurred"):
            raise RunError(result["error_message"])
        return Sample(result["value"])

    return Runner(measure, (label,), ("libbenchmark-dev", *packages))


def _actor_peer(name: str, *packages: str) -> Runner:
    label = f"//benchmarks/peers:{name}"

    def measure(case: Case, programs: Programs) -> Sample:
        return Sample(float(run([programs[label], case.name, str(case.loops)])))

    return Runner(measure, (label,), packages)


@functools.cache
def _erlang_modules() -> Path:
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    run(["erlc", "-Werror", "-o", folder, *_PEERS.glob("*.erl")])
    return folder


def _erlang(case: Case, _: Programs) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        # The home holds the cookie that the two nodes share.
        erl: Command = ["env", f"HOME={folder}", "ERL_CRASH_DUMP_SECONDS=0", "erl", "-noinput"]
        erl += ["-pa", _erlang_modules(), "+S", f"{case.loops}:{case.loops}", "+P", "2000000"]
        if case.name != "remote":
            return Sample(float(run([*erl, "-run", "actors", "main", case.name])))

        # With the port given to both nodes, no port mapper has to run.
        port = free_port()
        erl += ["-start_epmd", "false", "-erl_epmd_port", str(port)]
        loopback = ["-kernel", "inet_dist_use_interface", f"{{{HOST.replace('.', ',')}}}"]
        with serving([*erl, *loopback, "-name", f"server@{HOST}"], port):
            client = ["-dist_listen", "false", "-name", f"client@{HOST}"]
            start = ["-run", "remote", "main", f"server@{HOST}"]
            return Sample(float(run_client([*erl, *client, *start])))


def _under_load(case: Case, programs: Programs, command: Command, port: int) -> Sample:
    with serving(command, port) as server:
        before = server.cpu_nanoseconds()
        if case.workload == "echo":
            load = clients.echo(programs[_ECHO_CLIENT], port)
        else:
            load = {"kv": clients.kv, "http": clients.web}[case.workload](port, case.pipelined)
        return Sample((server.cpu_nanoseconds() - before) / load.requests, load)


def _server(label: str, *packages: str, flags: tuple[str, ...] = ()) -> Runner:
    def measure(case: Case, programs: Programs) -> Sample:
        port = free_port()
        return _under_load(case, programs, [programs[label], f"--port={port}", *flags], port)

    return Runner(measure, (label,), packages)


def _redis(case: Case, programs: Programs) -> Sample:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--bind", HOST, "--port", str(port), "--dir", folder, "--save", ""]
        return _under_load(case, programs, ["redis-server", *options], port)


def _nginx(case: Case, programs: Programs) -> Sample:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "nginx.conf")
        settings.write_text((_PEERS / "nginx.conf").read_text().replace("PORT", str(port)))
        return _under_load(case, programs, ["/usr/sbin/nginx", "-p", folder, "-c", settings], port)


def _pinwheel(workload: str) -> Runner:
    if workload == "remote":
        return _google_benchmark("//benchmarks:remote", *_NETWORK, *_CLUSTER)
    if workload in _SERVERS:
        return _server(_SERVERS[workload], *_NETWORK, flags=("--loops=1",))
    return _google_benchmark("//benchmarks:actors")


_SERVERS = {"echo": "//benchmarks:echo_server", "kv": "//examples:kv", "http": "//examples:http"}
_NETWORK = ("libc-ares-dev", "libssl-dev", "libboost1.81-dev", "nlohmann-json3-dev")
_CLUSTER = ("libprotobuf-dev", "protobuf-compiler")
_CLIENT_PACKAGES = {"kv": ("redis-tools",), "http": ("wrk",)}


def runner(case: Case, system: str) -> Runner:
    chosen = {
        "pinwheel": _pinwheel(case.workload),
        "caf": _actor_peer("caf", "libcaf-dev"),
        "erlang": Runner(_erlang, packages=("erlang-base",)),
        "floor": _actor_peer("floor"),
        "epoll": _server("//benchmarks/peers:epoll_echo"),
        "asio": _server("//benchmarks/peers:asio_echo", "libasio-dev"),
        "redis": Runner(_redis, packages=("redis-server",)),
        "nginx": Runner(_nginx, packages=("nginx",)),
    }[system]
    chosen.packages += _CLIENT_PACKAGES.get(case.workload, ())
    if case.workload == "echo":
        chosen.labels += (_ECHO_CLIENT,)
    return chosen


def prepare(runners: list[Runner]) -> Programs:
    """Installs and builds what these runners need, and nothing else."""
    packages = sorted({package for each in runners for package in each.packages})
    if packages and (status := subprocess.call([ROOT / "dev", "install", *packages])):
        sys.exit(status)
    labels = sorted({label for each in runners for label in each.labels})
    return build(labels, "--config=opt") if labels else {}
