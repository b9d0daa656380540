"""Measures Pinwheel beside its peers, and prints medians and ratios. Lower is better."""

import argparse
import os
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.driver import chart, report, systems
from benchmarks.driver.processes import RunError
from benchmarks.driver.results import Results, Sample, from_tsv, median, to_tsv
from benchmarks.driver.workloads import CASES, SYSTEMS, WORKLOADS, Case, choose


def _names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        help=f"{', '.join(WORKLOADS)}; or one row, such as ring/2 (default: all)",
    )
    add("--systems", type=_names, default=SYSTEMS, metavar="A,B", help=", ".join(SYSTEMS))
    add("--repetitions", type=int, default=3, metavar="N", help="runs per median (default: 3)")
    add("--tsv", action="store_true", help="print workload, loops, system and value")
    add("--chart", type=Path, metavar="FILE", help="also draw the results as SVG")
    add("--load", type=Path, metavar="FILE", help="measure nothing; read what --tsv printed")
    return parser


def _measure(plan: list[tuple[Case, str]], repetitions: int) -> tuple[Results, bool]:
    """Returns the medians, and whether every run succeeded."""
    runners = {(case, system): systems.runner(case, system) for case, system in plan}
    programs = systems.prepare(list(runners.values()))
    samples: dict[tuple[Case, str], list[Sample]] = defaultdict(list)
    # The systems take turns, so that a slow spell of the machine hits them alike.
    for repetition in range(1, repetitions + 1):
        for (case, system), runner in list(runners.items()):
            try:
                sample = runner.run(case, programs)
                samples[case, system].append(sample)
                outcome = f"{report.number(sample.value)} {case.unit}"
            except RunError as error:
                del runners[case, system]
                samples.pop((case, system), None)
                outcome = f"FAILED: {error}"
            print(f"[{repetition}/{repetitions}] {case} {system}: {outcome}", file=sys.stderr)
    results: Results = defaultdict(dict)
    for (case, system), runs in samples.items():
        results[case][system] = median(runs)
    return results, len(runners) == len(plan)


def main() -> int:
    parser = _parser()
    options = parser.parse_intermixed_args()
    if options.repetitions < 1:
        parser.error("--repetitions must be at least 1")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"--chart: there is no folder {options.chart.parent}")
    try:
        plan = choose(_names(" ".join(options.workloads)) or WORKLOADS, options.systems)
        saved = from_tsv(options.load.read_text(), CASES, plan) if options.load else None
    except (ValueError, OSError) as error:
        parser.error(str(error))
    if saved is None and len(os.sched_getaffinity(0)) < 2:
        parser.error("the benchmarks need two CPUs")

    results, complete = _measure(plan, options.repetitions) if saved is None else (saved, True)
    print(to_tsv(results) if options.tsv else report.tables(results), end="")
    if options.chart:
        options.chart.write_text(chart.draw(results))
    return 0 if complete else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
