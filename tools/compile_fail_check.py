"""Judges the compiler logs of a pinwheel_compile_fail_test.

The arguments come in threes: a define, the expected message, and the log.
"""

import re
import sys
from pathlib import Path


def complaint(define: str, pattern: str, log: str) -> str | None:
    compiled = log.endswith("exit status 0\n")
    if not define:
        return None if compiled else "the file must compile when nothing is defined"
    if compiled:
        return f"{define} compiled, and must not"
    # The compiler also quotes source lines, and a match in those proves nothing.
    messages = re.findall(r"^\S+ (?:fatal error|error|note): .*", log, re.MULTILINE)
    if not any(re.search(pattern, message) for message in messages):
        return f"{define} failed without a message that matches {pattern!r}"
    return None


def main(arguments: list[str]) -> int:
    failed = False
    for start in range(0, len(arguments), 3):
        define, pattern, path = arguments[start : start + 3]
        log = Path(path).read_text()
        if problem := complaint(define, pattern, log):
            print(f"FAILED: {problem}\n{log}")
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
