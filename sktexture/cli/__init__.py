"""The command line. It exits with 0 if all went well, 1 if some cases failed, and 2 on an error."""

import io
import os
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib import import_module

from sktexture.cli.machine import after_imports, own_process
from sktexture.cli.parser import parse
from sktexture.exceptions import SktextureWarning, without_names


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = parse(argv)
    options.owns_process = argv is None and "numpy" not in sys.modules
    with own_process() if options.owns_process else nullcontext():
        return _run(options)


def _run(options: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be in any encoding
    try:
        with _interrupted_by_signals(), warnings.catch_warnings():
            # Imports are slow, so each waits until it is needed.
            from sktexture.cli.guard import check_outputs

            check_outputs(options)
            command = import_module(f"sktexture.cli.commands.{options.command}")
            if options.owns_process:
                after_imports()

            warnings.simplefilter("default", SktextureWarning)
            say_once = cache(_say)  # an evaluation repeats the warnings of loading
            # A table's cases are named by row. Files that are denoised have only their names.
            words = str if options.command == "denoise" else without_names
            warnings.showwarning = lambda message, *_: say_once(f"Warning: {words(message)}")
            return command.run(options)
    except KeyboardInterrupt:
        resume = " Run it again to resume." if getattr(options, "cache", None) else ""
        _say(f"\nInterrupted. No results were written.{resume}")
        return 130
    except (ValueError, OSError, ImportError, MemoryError) as error:
        _say(f"Error: {str(error) or 'out of memory.'}")
        return 2


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Treat a closed terminal, or a request to end, as Ctrl-C. One that is ignored stays so."""
    known = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
    ]
    before = {n: signal.getsignal(n) for n in known if signal.getsignal(n) != signal.SIG_IGN}

    def interrupt(*_: object) -> None:
        for number in before:  # a held key or a closing terminal would also stop the cleaning
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    try:
        for number in before:
            signal.signal(number, interrupt)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _say(message: str) -> None:
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:  # the terminal is gone, and Python would try the buffer again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
