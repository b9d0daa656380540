"""The choices, arithmetic and output of ./dev bench. Nothing here measures."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.driver import processes, systems
from benchmarks.driver.results import Sample, median
from benchmarks.driver.workloads import SYSTEMS, choose

SAVED = """\
pingpong\t1\tpinwheel\t25.00
pingpong\t1\tcaf\t1000.00
pingpong\t2\tpinwheel\t401.00
pingpong\t2\tfloor\t200.00
echo\t1\tpinwheel\t3090.00
echo\t1\tepoll\t3010.00
echo\t1\tasio\t3050.00
"""


class OutputTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def bench(self, *arguments, saved=SAVED):
        (self.folder / "saved.tsv").write_text(saved)
        command = [sys.executable, "-Bm", "benchmarks.driver", f"--load={self.folder}/saved.tsv"]
        return subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)

    def test_the_table_gives_ratios_and_a_verdict_on_each_target(self):
        table = self.bench().stdout
        self.assertIn("caf 1,000 (40.0x)", table)
        self.assertIn("40x caf (25.0): met", table)
        self.assertIn("at most 2x floor (400): MISSED", table)
        self.assertIn("within 3% of epoll (3,100): met; ahead of asio (3,050): MISSED", table)

    def test_there_is_no_verdict_without_the_peer(self):
        self.assertNotRegex(self.bench("--systems=pinwheel").stdout, "met|MISSED")

    def test_tsv_reads_back_as_people_may_have_edited_it(self):
        edited = "\r\n" + SAVED.upper().replace("\n", "\r\n\r\n")
        self.assertEqual(self.bench("--tsv", saved=edited).stdout, SAVED)

    def test_workloads_and_systems_can_be_chosen(self):
        result = self.bench("PingPong/2", "--tsv", "echo", "--systems", "Floor, asio")
        self.assertEqual(result.stdout, "pingpong\t2\tfloor\t200.00\necho\t1\tasio\t3050.00\n")

    def test_the_bars_of_the_chart_are_in_proportion(self):
        self.bench("pingpong/1", f"--chart={self.folder}/chart.svg")
        bars = ElementTree.parse(self.folder / "chart.svg").findall("{*}g/{*}rect")
        ours, theirs = (float(bar.get("width")) for bar in bars)
        self.assertAlmostEqual(theirs / ours, 40)

    def test_a_mistake_is_named(self):
        for result, message in [
            (self.bench("pong"), "no workload 'pong'"),
            (self.bench("--systems=akka"), "no system 'akka'"),
            (self.bench("kv", "--systems=caf"), "none of these systems"),
            (self.bench("--repetitions=0"), "at least 1"),
            (self.bench(saved="\nring\t1\tcaf\tnan"), "line 2"),
        ]:
            self.assertEqual(result.returncode, 2)
            self.assertIn(message, result.stderr)


class RunTest(unittest.TestCase):
    def test_median(self):
        self.assertEqual(median([Sample(9), Sample(1), Sample(2)]).value, 2)
        self.assertEqual(median([Sample(9), Sample(1), Sample(2), Sample(4)]).value, 3)

    def test_a_workload_needs_its_own_peers_only(self):
        runners = [systems.runner(*run) for run in choose(["ring"], SYSTEMS)]
        packages = {package for runner in runners for package in runner.packages}
        self.assertEqual(packages, {"libbenchmark-dev", "libcaf-dev", "erlang-base"})

    def test_a_failed_program_is_reported_with_its_output(self):
        with self.assertRaisesRegex(processes.RunError, "status 3: wrong checksum"):
            processes.run(["sh", "-c", "echo wrong checksum >&2; exit 3"])

    def test_a_server_is_timed_and_then_ended(self):
        port = processes.free_port()
        command = [sys.executable, "-m", "http.server", "--bind", processes.HOST, str(port)]
        with processes.serving(command, port) as server:
            self.assertGreater(server.cpu_nanoseconds(), 0)
        self.assertRaises(ProcessLookupError, os.kill, server.pid, 0)


if __name__ == "__main__":
    unittest.main()
