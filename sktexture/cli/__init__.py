"""The command line. It exits with 0 if all went well, 1 if some cases failed, and 2 on an error."""

import signal
import sys
import warnings
from collections.abc import Sequence

from sktexture.cli.parser import make_parser
from sktexture.exceptions import SktextureWarning


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = make_parser().parse_args(argv)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from sktexture.cli import commands  # slow to import, so not before --help

        with warnings.catch_warnings():
            warnings.simplefilter("default", SktextureWarning)
            warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)
            return getattr(commands, options.command)(options)
    except KeyboardInterrupt:
        resume = " Run it again to resume." if getattr(options, "cache", None) else ""
        print(f"\nInterrupted. No results were written.{resume}", file=sys.stderr)
        return 130
    except (ValueError, OSError, ImportError, MemoryError) as error:
        print(f"Error: {str(error) or 'out of memory.'}", file=sys.stderr)
        return 2
    finally:
        signal.signal(signal.SIGTERM, before)
