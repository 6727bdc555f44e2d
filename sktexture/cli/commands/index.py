"""`sktexture index`."""

from argparse import Namespace

from sktexture.workflows.index import write_index


def run(options: Namespace) -> int:
    """Write the index of a DICOM export."""
    lines = write_index(
        options.folder, options.output, options.key_file, options.overwrite, not options.quiet
    )
    print(*lines, sep="\n")
    return 0
