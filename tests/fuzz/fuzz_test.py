"""Runs each fuzz target briefly, from its seeds and with a fixed random seed."""

import os
import re
import subprocess
import tempfile
import unittest

FUZZER = os.environ["FUZZER"]
RUNS = 1000


class FuzzTest(unittest.TestCase):
    def test_each_target_holds_and_is_guided_to_new_code(self):
        names = subprocess.check_output([FUZZER], text=True).split()
        self.assertTrue(names)
        for name in names:
            with self.subTest(name), tempfile.TemporaryDirectory() as corpus:
                flags = ["-seed=1", f"-runs={RUNS}", "-reload=0", "-print_funcs=0"]
                run = subprocess.run(
                    [FUZZER, name, corpus, *flags, f"-artifact_prefix={corpus}/"],
                    capture_output=True,
                    text=True,
                    errors="replace",
                    check=False,
                )
                self.assertEqual(run.returncode, 0, run.stderr)
                # It finds nothing new if .bazelrc has not instrumented the parser.
                first, last = map(int, re.findall(r"(?:INITED|DONE) +cov: (\d+)", run.stderr))
                self.assertGreater(last, first)
