"""Building this test compiles every page's C++; running it runs the README's program."""

import subprocess
import unittest
from pathlib import Path

from tools.doc_examples import find_blocks

README = Path("docs/examples/README.md")


class DocExamplesTest(unittest.TestCase):
    @unittest.skipUnless(README.exists(), "there is no README.md")
    def test_first_block_of_the_readme_is_a_program_that_ends_by_itself(self):
        self.assertTrue((README / "block_1").exists(), "the first block has no main()")
        self.assertEqual(subprocess.run([README / "block_1"], timeout=120).returncode, 0)

    def test_shown_indented_and_hidden_blocks_are_all_found(self):
        page = (
            "```sh\nls\n```\n"
            "<!-- cpp\nint a;\n-->\n"
            "- item\n  ```C++\n  int b;\n  ```\n"
            "```cpp\nint main() {}\n```\n"
        )
        found = [(b.line, b.code.strip(), b.is_program()) for b in find_blocks(page)]
        self.assertEqual(
            found, [(5, "int a;", False), (9, "int b;", False), (12, "int main() {}", True)]
        )
