"""Writes compile_commands.json from the commands that Bazel would run."""

import json
from collections.abc import Iterator
from pathlib import Path

from tools.bazel import ROOT, bazel

# Each of these options takes the next argument with it.
_DROPPED = {"-c", "-o", "-MF", "-include-pch", "-iquote", "-isystem"}


def _flags(arguments: list[str]) -> Iterator[str]:
    """Leaves out the files and the search paths of a compile command."""
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _DROPPED:
            next(remaining)
        elif argument != "-MD" and not argument.startswith(("-I", "-frandom-seed=")):
            yield argument


def _values(arguments: list[str], option: str) -> list[str]:
    return [value for name, value in zip(arguments, arguments[1:], strict=False) if name == option]


def _search_path(commands: list[list[str]]) -> list[str]:
    """One search path for every file, which leads to the sources themselves.

    Bazel's own path leads to links that exist only after a build, and does not
    serve a header that is opened by itself.
    """
    output_base = Path(bazel("info", "output_base").strip())
    generated = Path(bazel("info", "bazel-bin").strip())
    flags = []
    for name, target in [("sources", ROOT), ("generated", generated)]:
        link = output_base / "pinwheel_include" / name / "pinwheel"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        flags += ["-I", str(link.parent)]
    flags += ["-iquote", str(ROOT)]
    for directory in sorted({d for command in commands for d in _values(command, "-isystem")}):
        if directory.startswith("external/"):
            flags += ["-isystem", str(output_base / directory)]
    return flags


def write() -> Path:
    # Generated headers must exist before a tool can read a file that includes one.
    if generators := bazel("query", r"attr(outs, '\.pb\.h', kind(genrule, //...))").split():
        bazel("build", "--show_result=0", *generators)
    graph = json.loads(bazel("aquery", "--output=jsonproto", "mnemonic(CppCompile, //...)"))
    commands = [action["arguments"] for action in graph["actions"]]
    search_path = _search_path(commands)
    sources = {_values(command, "-c")[0]: command for command in commands}
    entries = [
        {
            "directory": str(ROOT),
            "file": source,
            "arguments": [*_flags(command), *search_path, "-c", source],
        }
        for source, command in sources.items()
    ]
    path = ROOT / "compile_commands.json"
    path.write_text(json.dumps(entries, indent=1))
    return path


if __name__ == "__main__":
    print(write())
