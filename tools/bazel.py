"""Runs Bazel on this checkout, for the Python tools that ./dev starts."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def bazel(verb: str, *arguments: str) -> str:
    """Returns Bazel's standard output. Exits if Bazel fails, as it has said why."""
    command = [
        os.environ.get("PINWHEEL_BAZEL", "bazel"),
        verb,
        "--ui_event_filters=-info",
        *arguments,
    ]
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.returncode)
    return result.stdout


def build(labels: list[str], *options: str) -> dict[str, Path]:
    """Builds programs named //package:name, and returns where each one is."""
    bazel("build", "--show_result=0", *options, *labels)
    directory = (ROOT / "bazel-bin").resolve()
    return {label: directory / label.removeprefix("//").replace(":", "/") for label in labels}
