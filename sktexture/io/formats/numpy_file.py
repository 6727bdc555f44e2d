"""NumPy's .npy and .npz files, read within the limits and without pickles."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from sktexture.exceptions import ReadError
from sktexture.image import Image
from sktexture.io.formats.colours import with_marks_as_grey
from sktexture.io.formats.picture import looks_like_colour
from sktexture.io.formats.stored import array_from, chunks_of
from sktexture.io.formats.suffixes import ending_of


def read_numpy(path: Path) -> Image:
    """Read an array, or the only one of an archive."""

    def checked(file: IO[bytes]) -> Image:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, is_fortran, dtype = np.lib.format.read_array_header_2_0(file)
        if dtype.hasobject:
            raise ReadError("it holds Python objects, which need allow_pickle. Save numbers.")
        array = array_from(chunks_of(file), shape[::-1] if is_fortran else shape, dtype)
        array = array.T if is_fortran else array
        return with_marks_as_grey(array) if looks_like_colour(array) else Image(array)

    if ending_of(path) != ".npz":
        with path.open("rb") as file:
            return checked(file)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if len(names) != 1:
            raise ReadError(f"it holds the arrays {names}. Save the one you want by itself.")
        with archive.open(names[0]) as member:
            return checked(member)
