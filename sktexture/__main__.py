"""Run the command line as ``python -m sktexture``."""

from sktexture.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
