"""Checks the includes of the library: no cycles, and net/ keeps to public headers."""

import graphlib
import re
import sys
from pathlib import Path

from tools.bazel import ROOT

LIBRARY = ("mailbox", "loop", "actors", "net", "testing")

# A private header is included without the prefix.
_INCLUDE = re.compile(rf'^#include "(?:pinwheel/)?((?:{"|".join(LIBRARY)})/[^"]+)"', re.MULTILINE)


def _is_internal_below_net(header: Path) -> bool:
    layer = header.parts[0]
    return layer == "mailbox" or (layer != "net" and "internal" in header.parts)


def complaints(sources: dict[Path, str]) -> list[str]:
    """`sources` has the text of each file. x.h and x.cc count as one module."""
    found = []
    modules: dict[Path, set[Path]] = {}
    for file, text in sources.items():
        module = file.with_suffix("")
        headers = [Path(name) for name in _INCLUDE.findall(text)]
        modules.setdefault(module, set()).update({h.with_suffix("") for h in headers} - {module})
        if file.parts[0] == "net":
            found += [
                f"{file} includes {header}, which is not public"
                for header in headers
                if _is_internal_below_net(header)
            ]
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as error:
        found.append("include cycle: " + " -> ".join(map(str, reversed(error.args[1]))))
    return found


def main() -> int:
    files = [f for layer in LIBRARY for f in (ROOT / layer).rglob("*") if f.suffix in (".h", ".cc")]
    found = complaints({file.relative_to(ROOT): file.read_text() for file in files})
    for complaint in found:
        print(complaint)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
