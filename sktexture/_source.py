"""Hashes of this library's own files, which an editable install changes without a new version."""

from pathlib import Path

import xxhash

PACKAGE = Path(__file__).parent


def source_digest(*folders: str) -> str:
    """Hash the code and tables below folders of the package. Call it when they are imported."""
    content = xxhash.xxh3_64()
    for path in sorted(path for folder in folders for path in (PACKAGE / folder).rglob("*")):
        if path.suffix in (".py", ".tsv") and path.is_file():
            content.update(path.read_bytes())
    return content.hexdigest()
