"""The results as Markdown tables, aligned for a terminal."""

from benchmarks.driver.results import Results, Sample
from benchmarks.driver.workloads import Case, Target


def number(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def _peer(system: str, samples: dict[str, Sample]) -> str:
    text = f"{system} {number(samples[system].value)}"
    if "pinwheel" in samples:
        text += f" ({number(samples[system].value / samples['pinwheel'].value)}x)"
    return text


def _verdict(target: Target, samples: dict[str, Sample]) -> str:
    if "pinwheel" not in samples or target.peer not in samples:
        return target.text
    allowed = samples[target.peer].value * target.share
    met = samples["pinwheel"].value <= allowed
    return f"{target.text} ({number(allowed)}): {'met' if met else 'MISSED'}"


def _row(case: Case, samples: dict[str, Sample]) -> list[str]:
    return [
        str(case),
        case.unit,
        number(samples["pinwheel"].value) if "pinwheel" in samples else "",
        ", ".join(_peer(system, samples) for system in case.peers if system in samples),
        "; ".join(_verdict(target, samples) for target in case.targets),
    ]


def tables(results: Results) -> str:
    heading = ["Workload/loops", "Unit", "Pinwheel", "Peers (peer / Pinwheel)", "Target"]
    text = _table([heading, *(_row(case, samples) for case, samples in results.items())])
    loads = [
        [str(case), system, *map(number, (load.requests / load.seconds, load.p50_us, load.p99_us))]
        for case, samples in results.items()
        for system, sample in samples.items()
        if (load := sample.load)
    ]
    if loads:
        heading = ["Workload/loops", "Server", "Requests per second", "p50 (us)", "p99 (us)"]
        text += "\n" + _table([heading, *loads])
    return text
