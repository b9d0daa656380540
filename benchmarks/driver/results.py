"""Measured values, and their tab-separated form."""

import math
from dataclasses import dataclass

from benchmarks.driver.workloads import Case


@dataclass(frozen=True)
class Load:
    """What the client of a server saw."""

    requests: int
    seconds: float
    p50_us: float
    p99_us: float


@dataclass(frozen=True)
class Sample:
    value: float
    load: Load | None = None


# By case, then by system.
Results = dict[Case, dict[str, Sample]]


def median(samples: list[Sample]) -> Sample:
    """Of an even number, the mean of the middle two, with the load of the worse."""
    ordered = sorted(samples, key=lambda sample: sample.value)
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return Sample((low.value + high.value) / 2, high.load)


def to_tsv(results: Results) -> str:
    return "".join(
        f"{case.name}\t{case.loops}\t{system}\t{sample.value:.2f}\n"
        for case, samples in results.items()
        for system, sample in samples.items()
    )


def from_tsv(text: str, cases: list[Case], wanted: list[tuple[Case, str]]) -> Results:
    """Raises ValueError, which names the line."""
    known = {(c.name, str(c.loops), system): (c, system) for c in cases for system in c.systems}
    results: Results = {}
    for number, line in enumerate(text.lower().splitlines(), start=1):
        if not line.strip():
            continue
        try:
            name, loops, system, figure = line.split()
            (case, system), value = known[name, loops, system], float(figure)
            if not 0 < value < math.inf:
                raise ValueError
        except (KeyError, ValueError):
            raise ValueError(f"line {number} is not a result of --tsv: {line!r}") from None
        if (case, system) in wanted:
            results.setdefault(case, {})[system] = Sample(value)
    return results
