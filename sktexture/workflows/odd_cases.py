"""The extracted rows that cannot be compared with the others, since each was measured alone."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sktexture.exceptions import StudyWarning
from sktexture.execution.recording import warn

_ALIKE = 0.01  # sizes this close count as one


class Measured(NamedTuple):
    """How one case was measured. The spacing is that after any resampling."""

    names: tuple[str, ...]
    unit: str | None
    spacing: tuple[float, ...] | None
    ndim: int
    has_mask: bool
    is_colour: bool | None = False
    has_marks: bool = False
    white: float | None = None


def odd_cases(cases: dict[int, Measured], where: str) -> Iterator[tuple[int, str]]:
    """Yield each odd row with its note, and warn once of other columns and of other pixel sizes."""
    if not cases:
        return
    are_units_mixed = len({case.unit for case in cases.values()} - {None}) > 1
    have_masks = any(case.has_mask for case in cases.values())
    for row, case in cases.items():
        if are_units_mixed and case.unit:
            yield row, f"{where}In {case.unit}, while other PET images are in another unit."
        if case.has_marks:
            yield row, f"{where}It was taken for grey, and coloured marks in its ROI were left out."
        if have_masks and not case.has_mask:
            yield row, f"{where}It has no mask, while other cases have one."
    differing = [*_other_columns(cases, where), *_other_sizes(cases, where)]
    if len(cases) > 2:  # of two that differ, neither is the odd one
        yield from differing


def _other_columns(cases: dict[int, Measured], where: str) -> Iterator[tuple[int, str]]:
    usual = Counter(case.names for case in cases.values()).most_common(1)[0][0]
    odd = [row for row, case in cases.items() if case.names != usual]
    kinds = {(case.ndim, case.has_mask, case.spacing is None) for case in cases.values()}
    fix = (
        "Thick and thin slices are measured differently: --resample MM gives one set of columns."
        if len(kinds) == 1 and len({case.spacing for case in cases.values()}) > 1
        else "Extract 2-D images and volumes apart. Give all cases a mask and a pixel size, and "
        "--resample MM then gives one set of columns."
    )
    if len({bool(case.is_colour) for case in cases.values()}) > 1:
        fix = "Extract grey images and colour pictures apart."
    if odd:
        warn(
            StudyWarning(
                f"{where}The columns of {len(odd)} of {len(cases)} cases differ from the others', "
                f"so the table has gaps. {fix}"
            )
        )
    for row in odd:
        yield row, f"{where}Its columns differ from those of other cases. {fix}"


def _other_sizes(cases: dict[int, Measured], where: str) -> Iterator[tuple[int, str]]:
    sizes = {row: tuple(sorted(case.spacing or ())) for row, case in cases.items()}
    usual = Counter(sizes.values()).most_common(1)[0][0]
    odd = [row for row, size in sizes.items() if not _are_alike(size, usual)]
    fix = "--resample MM brings all to one size."
    fix += " Files that state none need --spacing." * (() in sizes.values())
    if odd:
        warn(
            StudyWarning(
                f"{where}The pixel size of {len(odd)} of {len(cases)} cases differs from the "
                f"commonest ({_in_mm(usual)}), so their texture cannot be compared. {fix}"
            )
        )
    for row in odd:
        differs = f"Its pixel size ({_in_mm(sizes[row])}) differs from the commonest"
        yield row, f"{where}{differs} ({_in_mm(usual)}). {fix}"


def _are_alike(size: tuple[float, ...], usual: tuple[float, ...]) -> bool:
    return len(size) == len(usual) and np.allclose(size, usual, rtol=_ALIKE, atol=0)


def _in_mm(sizes: tuple[float, ...]) -> str:
    return " x ".join(f"{size:.3g}" for size in sizes) + " mm" if sizes else "not stated"
