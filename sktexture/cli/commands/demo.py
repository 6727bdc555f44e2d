"""`sktexture demo`."""

import itertools
from argparse import Namespace
from pathlib import Path

from sktexture.cli.machine import using_cores
from sktexture.workflows.demo import run_demo


def run(options: Namespace) -> int:
    """Run the demo."""
    names = (Path(f"sktexture-demo-{k}".removesuffix("-1")) for k in itertools.count(1))
    folder = options.output or next(n for n in names if options.overwrite or not n.exists())
    with using_cores(options, []):
        for line in run_demo(folder, options.overwrite, options.jobs):
            print(line, flush=True)
    return 0
