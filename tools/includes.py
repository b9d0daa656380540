"""Checks the includes of the library: no new cycle, and net/ keeps to public headers."""

import graphlib
import re
import sys
from pathlib import Path

from tools.bazel import ROOT

LIBRARY = ("mailbox", "loop", "actors", "net", "testing")

# The classes of each group own and call each other, and so count as one module.
_GROUPS = [
    ["loop/event_loop", "loop/channel", "loop/timer"],
    ["loop/platform", "loop/descriptor"],
    ["net/stream", "net/internal/stream_awaiters"],
    ["testing/internal/network_model", "testing/internal/tcp_socket"],
]

# A private header is included without the prefix.
_INCLUDE = re.compile(rf'^#include "(?:pinwheel/)?((?:{"|".join(LIBRARY)})/[^"]+)"', re.MULTILINE)


def _module(file: Path) -> str:
    name = str(file.with_suffix(""))
    return next((group[0] for group in _GROUPS if name in group), name)


def _is_internal_below_net(header: Path) -> bool:
    layer = header.parts[0]
    return layer == "mailbox" or (layer != "net" and "internal" in header.parts)


def complaints(sources: dict[Path, str]) -> list[str]:
    """`sources` has the text of each file. x.h and x.cc count as one module."""
    found = []
    modules: dict[str, set[str]] = {}
    for file, text in sources.items():
        module = _module(file)
        headers = [Path(name) for name in _INCLUDE.findall(text)]
        modules.setdefault(module, set()).update(set(map(_module, headers)) - {module})
        if file.parts[0] == "net":
            found += [
                f"{file} includes {header}, which is not public"
                for header in headers
                if _is_internal_below_net(header)
            ]
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as error:
        found.append("include cycle: " + " -> ".join(reversed(error.args[1])))
    return found


def main() -> int:
    files = [f for layer in LIBRARY for f in (ROOT / layer).rglob("*") if f.suffix in (".h", ".cc")]
    found = complaints({file.relative_to(ROOT): file.read_text() for file in files})
    for complaint in found:
        print(complaint)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
