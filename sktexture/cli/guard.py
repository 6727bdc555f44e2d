"""What each command will write, checked against what it reads before any work is done.

A command that is not named here writes one CSV file. Each option that is a path is an input.
"""

import tempfile
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from sktexture.io import FileImage
from sktexture.io.disk.scratch import remove_leftovers
from sktexture.io.formats.suffixes import written_files, written_format, written_name
from sktexture.io.outputs import check_csv_file, check_file, check_folder, refuse_inputs
from sktexture.report.files import CHECK_FILES, POSSIBLE_FILES

_IN_FOLDER = {
    "study": POSSIBLE_FILES,
    "check": CHECK_FILES,
    "demo": (*POSSIBLE_FILES, "denoising.png"),
}
_NOT_INPUTS = ("output", "cache")


def check_outputs(options: Namespace) -> None:
    """Clear away what a killed run left, and refuse outputs that are unusable or named inputs."""
    output = options.output or Path()
    for folder in (output, output.parent, Path(tempfile.gettempdir())):
        remove_leftovers(folder)
    files = _output_files(options)
    given = (value for name, value in vars(options).items() if name not in _NOT_INPUTS)
    refuse_inputs(files, [value for value in given if isinstance(value, Path)])
    if options.command in _IN_FOLDER:
        for file in files:
            check_file(file, options.overwrite)
    elif options.command == "maps":  # which checks its files once it knows their names
        check_folder(output)
    elif options.command == "denoise":
        if options.input.is_file():
            written_format(files[0])
        check_folder(files[0] if files[0].is_dir() else files[0].parent)
    else:
        check_csv_file(output, options.overwrite)


def protect_listed(options: Namespace, cells: Iterable[object]) -> None:
    """Refuse outputs that are among the images and masks of a study's X."""
    refuse_inputs(_output_files(options), files_of(cells))


def files_of(cells: Iterable[object]) -> list[str]:
    """List the images and masks among a table's cells."""
    sources = [cell.files for cell in cells if isinstance(cell, FileImage)]
    return [path for source in sources for path in (source.path, source.mask) if path]


def _output_files(options: Namespace) -> list[Path]:
    output = options.output
    if options.command in _IN_FOLDER:
        return [output / name for name in _IN_FOLDER[options.command]] if output else []
    if options.command != "denoise":
        return [output]
    is_into_folder = options.input.is_file() and output.is_dir()
    return written_files(written_name(output / options.input.name) if is_into_folder else output)
