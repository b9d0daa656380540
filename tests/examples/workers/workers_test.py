"""The workers example accounts for every job, however its run ends."""

import os
import re
import signal
import subprocess
import unittest

WORKERS = os.environ["WORKERS"]
PATIENCE = 120
TOTALS = re.compile(r"^submitted (\d+), finished (\d+), reported (\d+), retries (\d+)$", re.M)


def run(*flags):
    return subprocess.run(
        [WORKERS, *flags], capture_output=True, text=True, timeout=PATIENCE, check=False
    )


class WorkersTest(unittest.TestCase):
    def totals(self, code, output):
        self.assertEqual(code, 0, output)
        submitted, finished, reported, retries = map(int, TOTALS.search(output).groups())
        failed = re.findall(r"^job (\d+) failed", output, re.M)
        self.assertEqual(finished + reported, submitted)
        self.assertEqual(len(set(failed)), reported)
        return submitted, finished, reported, retries

    def totals_of(self, *flags):
        result = run(*flags)
        return self.totals(result.returncode, result.stdout + result.stderr)

    def test_without_crashes_every_job_finishes_at_once(self):
        self.assertEqual(self.totals_of("--crash_percent=0", "--loops=1"), (200, 200, 0, 0))
        self.assertEqual(self.totals_of("--jobs=0"), (0, 0, 0, 0))

    def test_crashed_attempts_are_retried(self):
        submitted, finished, reported, retries = self.totals_of("--crash_percent=60", "--loops=3")
        self.assertEqual(submitted, 200)
        self.assertGreater(min(finished, reported, retries), 0)

    def test_a_job_that_always_crashes_is_reported(self):
        totals = self.totals_of("--crash_percent=100", "--jobs=20", "--attempts=2")
        self.assertEqual(totals, (20, 0, 20, 20))

    def test_a_signal_drains_what_was_accepted(self):
        for number in signal.SIGINT, signal.SIGTERM:
            with subprocess.Popen(
                [WORKERS, "--jobs=1000000", "--crash_percent=50"],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ) as process:
                self.addCleanup(process.kill)
                output = ""
                while "a simulated crash" not in output and (line := process.stdout.readline()):
                    output += line
                process.send_signal(number)
                output += process.stdout.read()
                submitted = self.totals(process.wait(PATIENCE), output)[0]
            self.assertTrue(0 < submitted < 1000000, submitted)

    def test_a_bad_flag_is_named(self):
        for flag in "--workers=0", "--attempts=0", "--crash_percent=101", "--loops=-1":
            result = run(flag)
            self.assertEqual(result.returncode, 2)
            self.assertIn(flag.split("=")[0], result.stderr)


if __name__ == "__main__":
    unittest.main()
