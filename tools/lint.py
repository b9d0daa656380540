"""Checks the formatting and runs the linters, or with --fix reformats."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import compile_commands
from tools.bazel import ROOT, build

Command = list[str]


def _files(paths: list[Path]) -> list[Path]:
    """The files under `paths` that git does not ignore, relative to the root."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = subprocess.check_output([*command, *(p.resolve() for p in paths)], cwd=ROOT, text=True)
    return sorted({Path(name) for name in names.split("\0") if (ROOT / name).is_file()})


def _is_bazel(file: Path) -> bool:
    return file.suffix in (".bazel", ".bzl") or file.name in ("BUILD", "WORKSPACE")


def _is_shell(file: Path) -> bool:
    return file.suffix == ".sh" or str(file) in ("dev", ".ci/run")


def _on(files: list[Path], *command: str) -> list[Command]:
    return [[*command, *map(str, files)]] if files else []


def _clang_tidy(files: list[Path]) -> list[Command]:
    """One run a file. A header that opens a .cc file of the list is checked there."""
    if not files:
        return []
    compile_commands.write()
    [plugin] = build(["//tools/tidy:plugin.so"]).values()
    tidy = ["clang-tidy-19", "--quiet", f"--load={plugin}", "-p", str(ROOT)]
    tidy.append("--extra-arg=-isystem/usr/lib/llvm-19/include")  # For the plug-in's own source.
    return [
        [*tidy, str(file)]
        for file in files
        if file.suffix == ".cc" or file.with_suffix(".cc") not in files
    ]


def _commands(files: list[Path], fix: bool) -> list[Command]:
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    starlark = [file for file in files if _is_bazel(file)]
    python = [file for file in files if file.suffix == ".py"]
    if fix:
        return [
            *_on(cpp, "clang-format-19", "-i"),
            *_on(starlark, "buildifier", "-lint=fix"),
            *_on(python, "ruff", "check", "--quiet", "--select=I", "--fix"),
            *_on(python, "ruff", "format", "--quiet"),
        ]
    typed = [f for f in python if f.parts[0] != "tests" and not f.name.endswith("_test.py")]
    return [
        *_on(cpp, "clang-format-19", "--dry-run", "--Werror"),
        *_on(starlark, "buildifier", "-mode=check", "-lint=warn"),
        *_on([file for file in files if _is_shell(file)], "shellcheck", "--external-sources"),
        *_on(python, "ruff", "check", "--quiet"),
        *_on(python, "ruff", "format", "--quiet", "--diff"),
        *_on(typed, "/usr/bin/mypy", "--strict", "--explicit-package-bases", "--cache-dir=.cache"),
        *([[sys.executable, "-Bm", "tools.includes"]] if cpp else []),
        *_clang_tidy(cpp),
    ]


def _passes(command: Command) -> bool:
    result = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if result.returncode != 0:
        print(f"{Path(command[0]).name} failed:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="what ./dev format does")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: all)")
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not in this checkout")

    files = _files(options.paths)
    # Two formatters rewrite the same Python files, so they take turns.
    with ThreadPoolExecutor(1 if options.fix else len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(_passes, _commands(files, options.fix))).count(False)
    if not options.fix:
        print(f"lint: {len(files)} files, {failures} failed checks")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
