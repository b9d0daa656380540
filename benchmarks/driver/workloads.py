"""What is measured, beside which peers, and against which targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """Met when Pinwheel's value is at most `share` of the peer's."""

    peer: str
    share: float
    text: str


@dataclass(frozen=True)
class Case:
    """One row of the results: a workload on a number of loops."""

    name: str
    loops: int
    unit: str
    peers: tuple[str, ...]
    targets: tuple[Target, ...]

    def __str__(self) -> str:
        return f"{self.name}/{self.loops}"

    @property
    def workload(self) -> str:
        return self.name.removesuffix(_UNPIPELINED)

    @property
    def pipelined(self) -> bool:
        return not self.name.endswith(_UNPIPELINED)

    @property
    def systems(self) -> tuple[str, ...]:
        return ("pinwheel", *self.peers)


_UNPIPELINED = "-unpipelined"
_CPU = "CPU ns per request"


def _times(factor: int, peer: str) -> Target:
    return Target(peer, 1 / factor, f"{factor}x {peer}")


def _actors(name: str, loops: int, unit: str, times_caf: int) -> Case:
    return Case(name, loops, unit, ("caf", "erlang"), (_times(times_caf, "caf"),))


def _across_cores(name: str, unit: str, floors: float) -> Case:
    target = Target("floor", floors, f"at most {floors:g}x floor")
    return Case(name, 2, unit, ("caf", "erlang", "floor"), (target,))


def _server(name: str, factor: int, peer: str) -> list[Case]:
    no_worse = Target(peer, 1, f"no worse than {peer}")
    return [
        Case(name, 1, _CPU, (peer,), (_times(factor, peer),)),
        Case(name + _UNPIPELINED, 1, _CPU, (peer,), (no_worse,)),
    ]


_ECHO_TARGETS = (Target("epoll", 1.03, "within 3% of epoll"), Target("asio", 1, "ahead of asio"))

CASES = [
    _actors("pingpong", 1, "ns per round trip", 40),
    _across_cores("pingpong", "ns per round trip", 2),
    _actors("stream", 1, "ns per message", 18),
    _actors("stream", 2, "ns per message", 12),
    _actors("fanin", 2, "ns per message", 20),
    _actors("ring", 1, "ns per hop", 15),
    _actors("ring", 2, "ns per hop", 11),
    _actors("ask", 1, "ns per ask", 30),
    _across_cores("ask", "ns per ask", 2.5),
    _actors("skynet", 1, "ns per actor", 12),
    _actors("skynet", 2, "ns per actor", 15),
    _actors("idle", 1, "bytes per actor", 12),
    Case("echo", 1, _CPU, ("epoll", "asio"), _ECHO_TARGETS),
    *_server("kv", 3, "redis"),
    *_server("http", 2, "nginx"),
    Case("remote", 1, "ns per ask", ("erlang",), (_times(5, "erlang"),)),
]
WORKLOADS = list(dict.fromkeys(case.workload for case in CASES))
SYSTEMS = list(dict.fromkeys(system for case in CASES for system in case.systems))


def _answers_to(case: Case) -> set[str]:
    return {case.workload, case.name, str(case)}


def choose(workloads: list[str], systems: list[str]) -> list[tuple[Case, str]]:
    """Each run that the names ask for, in the order of the table. Raises ValueError."""
    for name in workloads:
        if not any(name in _answers_to(case) for case in CASES):
            raise ValueError(f"no workload {name!r}; choose from {', '.join(WORKLOADS)}")
    for name in systems:
        if name not in SYSTEMS:
            raise ValueError(f"no system {name!r}; choose from {', '.join(SYSTEMS)}")
    cases = [case for case in CASES if _answers_to(case).intersection(workloads)]
    plan = [(case, system) for case in cases for system in case.systems if system in systems]
    if not plan:
        raise ValueError("none of these systems runs any of these workloads")
    return plan
