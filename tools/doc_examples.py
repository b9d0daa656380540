"""Builds the C++ blocks of one Markdown page. CONTRIBUTING.md has the convention.

usage: doc_examples.py PAGE OUTPUT_DIRECTORY COMPILER [FLAG...] -- [LINKER_FLAG...]
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

_BLOCK = re.compile(
    r"^[ \t]*(?:```|<!-- *)(?:cpp|c\+\+)[ \t]*\n(.*?)^[ \t]*(?:```|-->)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)

# After #line, GCC takes the code for a header's, in which it distrusts local types.
_PRELUDE = """\
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
"""


@dataclass
class Block:
    line: int
    code: str

    def is_program(self) -> bool:
        return re.search(r"^\s*int main\(", self.code, re.MULTILINE) is not None


def find_blocks(markdown: str) -> list[Block]:
    return [
        Block(line=markdown.count("\n", 0, match.start(1)) + 1, code=match[1])
        for match in _BLOCK.finditer(markdown)
    ]


def main(arguments: list[str]) -> int:
    page, output = Path(arguments[0]), Path(arguments[1])
    separator = arguments.index("--")
    compiler, libraries = arguments[2:separator], arguments[separator + 1 :]

    def compiles(name: str, blocks: list[Block], flags: list[str]) -> bool:
        source = output / f"{name}.cc"
        code = "".join(f'#line {b.line} "{page}"\n{b.code}' for b in blocks)
        source.write_text(_PRELUDE + code, "utf-8")
        return subprocess.run([*compiler, str(source), *flags], check=False).returncode == 0

    blocks = find_blocks(page.read_text("utf-8"))
    results = [
        compiles(f"block_{number}", [block], [*libraries, "-o", f"{output}/block_{number}"])
        for number, block in enumerate(blocks, start=1)
        if block.is_program()
    ]
    fragments = [block for block in blocks if not block.is_program()]
    results.append(compiles("fragments", fragments, ["-fsyntax-only"]))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
