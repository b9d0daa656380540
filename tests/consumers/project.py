"""A scratch project that is set up as docs/install.md says."""

import re
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

SOURCES = Path("tests/consumers").absolute()
# What service.cc prints: the sum of 7, 107, ... 9907.
STATEMENT = f"customer number 7 has {sum(range(7, 10_000, 100))}\n"


def snippet(title):
    """The block of docs/install.md whose first line is the comment `title`."""
    page = Path("docs/install.md").read_text()
    [block] = re.findall(rf"^```\w*\n(# {re.escape(title)}\n.*?)^```", page, re.M | re.S)
    return block


class ProjectTest(unittest.TestCase):
    """Gives each test a folder, `project`, that holds service.cc."""

    def setUp(self):
        self.project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = None
        shutil.copy(SOURCES / "service.cc", self.project)

    def write(self, name, text):
        (self.project / name).write_text(textwrap.dedent(text))

    def attempt(self, command):
        return subprocess.run(
            ["bash", "-euc", command],
            cwd=self.project,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def shell(self, command):
        """Runs a command that must succeed, and returns its standard output."""
        result = self.attempt(command)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout
