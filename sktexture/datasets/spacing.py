"""The pixel size that a user gives, once or per case, for files that state none."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sktexture.datasets.tables import texts
from sktexture.exceptions import StudyError
from sktexture.io.tables.numbers import is_gap_among_numbers
from sktexture.io.tables.reading import Problem

Sizes = tuple[float, ...]
_FORM = "a positive size in mm, or one per axis as in '0.5 x 0.5'"


def sizes_in(text: str) -> Sizes | None:
    r"""Read "0.5", "0.5 x 0.7 mm", DICOM's "0.5\0.7" or "(3, 0.5, 0.5)". Other text gives None."""
    bare = text.casefold().replace("mm", "").strip("()[] ")
    try:
        parts = re.split(r"[x\u00d7\\;]|, |,(?=\d*\.)", bare)
        sizes = tuple(float(part.replace(",", ".")) for part in parts)
    except ValueError:
        return None
    return sizes if len(sizes) <= 3 and all(0 < size < math.inf for size in sizes) else None


def stated_sizes(spacing: float | str | Sequence[float]) -> Sizes:
    """Return a spacing that is given for all cases."""
    if (sizes := sizes_in(" x ".join(map(str, np.ravel(spacing))))) is None:
        raise StudyError(f"spacing={spacing!r} is not a column of the table, nor {_FORM}.")
    return sizes


def column_sizes(cells: pd.Series) -> tuple[list[Sizes | None], list[Problem]]:
    """Return each row's spacing, or None where its cell is empty or bad."""
    text = texts(cells).str.removesuffix(".0")
    sizes = {row: sizes_in(cell) for row, cell in text.items() if not is_gap_among_numbers(cell)}
    bad = [row for row, size in sizes.items() if size is None]
    problems = [Problem(f"{cells.name!r} is {text[row]!r}. Give {_FORM}.", row) for row in bad]
    return [sizes.get(row) for row in cells.index], problems
