"""Writes the archive of ./dev package. It runs in the root of the sources.

usage: assemble.py MANIFEST OUTPUT
"""

import gzip
import io
import json
import re
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

_HERE = Path("tools/package")


@dataclass
class Part:
    """The manifest of a package_part."""

    name: str
    description: str
    archive: str
    headers: dict[str, str]
    modules: list[str]
    requires: list[str]


def _library(part: str) -> str:
    return "pinwheel" if part == "core" else f"pinwheel-{part}"


def _version() -> str:
    match = re.search(r'^    version = "(.+)",$', Path("MODULE.bazel").read_text(), re.MULTILINE)
    if match is None:
        sys.exit("MODULE.bazel gives no version")
    return match[1]


def _pkg_config_file(part: Part, version: str) -> str:
    requires = [f"{_library(name)} = {version}" for name in part.requires] + part.modules
    return f"""\
prefix=${{pcfiledir}}/../..
includedir=${{prefix}}/include
libdir=${{prefix}}/lib

Name: {_library(part.name)}
Description: {part.description}
Version: {version}
Requires: {", ".join(requires)}
Cflags: -I${{includedir}} -pthread
Libs: -L${{libdir}} -l{_library(part.name)} -pthread
"""


def _cmake_table(parts: list[Part]) -> str:
    lines = [f"set(_pinwheel_parts {' '.join(part.name for part in parts)})"]
    for part in parts:
        modules = " ".join(module.replace(" ", "") for module in part.modules)
        lines += [
            f"set(_pinwheel_{part.name}_library {_library(part.name)})",
            f"set(_pinwheel_{part.name}_requires {' '.join(part.requires)})",
            f"set(_pinwheel_{part.name}_modules {modules})",
        ]
    return "\n".join(lines) + "\n"


def _files(parts: list[Part], version: str) -> dict[str, Path | str]:
    """From each path in the package to the file to copy there, or to its text."""
    version_check = (_HERE / "pinwheel-config-version.cmake.in").read_text()
    cmake = "lib/cmake/pinwheel/pinwheel"
    files: dict[str, Path | str] = {
        f"{cmake}-config.cmake": _HERE / "pinwheel-config.cmake",
        f"{cmake}-config-version.cmake": version_check.replace("@VERSION@", version),
        f"{cmake}-parts.cmake": _cmake_table(parts),
    }
    for part in parts:
        files[f"lib/lib{_library(part.name)}.a"] = Path(part.archive)
        files[f"lib/pkgconfig/{_library(part.name)}.pc"] = _pkg_config_file(part, version)
        for name, source in part.headers.items():
            path = f"include/pinwheel/{name}"
            if path in files:
                sys.exit(f"two parts hold {name}; one must require the other")
            files[path] = Path(source)
    return files


def main(manifest: str, output: str) -> None:
    parts = [Part(**fields) for fields in json.loads(Path(manifest).read_text())]
    version = _version()
    # No times or owners are recorded, so the same inputs give the same bytes.
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        for path, source in sorted(_files(parts, version).items()):
            data = source.read_bytes() if isinstance(source, Path) else source.encode()
            entry = tarfile.TarInfo(f"pinwheel-{version}/{path}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    Path(output).write_bytes(gzip.compress(tar.getvalue(), compresslevel=3, mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
