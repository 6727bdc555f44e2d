"""Telling of the cases that a command went on without."""

import sys


def report_failures(failures: list[str]) -> int:
    """Print the failures, and return the exit status."""
    for failure in failures:
        print(f"Failed: {failure}", file=sys.stderr)
    return 1 if failures else 0
