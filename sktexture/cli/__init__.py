"""The command line."""

import argparse
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    parser = argparse.ArgumentParser(prog="sktexture")
    demo = parser.add_subparsers(required=True).add_parser("demo")
    demo.add_argument("-o", "--output", type=Path, default=Path("sktexture-demo"))
    output = parser.parse_args(argv).output
    from sktexture.study.demo import run_demo

    run_demo(output)
    return 0
