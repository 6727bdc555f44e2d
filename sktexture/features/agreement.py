"""How well readers agree on a feature."""

import numpy as np
from numpy.typing import ArrayLike

from sktexture.image import Array

_ROUNDING = 1e-13  # values that differ by less than this share of their size are one value


def icc(values: ArrayLike) -> Array:
    r"""Compute each feature's intraclass correlation, ICC(1,1).

    With :math:`k` readers, and the mean squares :math:`B` between the cases and :math:`W` within
    them, it is :math:`(B - W) / (B + (k - 1) W)`. This is the one-way form for a single reading:
    the readers need not be the same people in each case. It is 1 if they agree exactly, and about
    0 if a case's readings are no more alike than those of different cases.

    Parameters
    ----------
    values : array of shape (n_cases, n_readers, n_features) or (n_cases, n_readers)
        A case with a NaN or infinite reading of a feature is left out for that feature.

    Returns
    -------
    float64 array of shape (n_features,), or one number
        NaN for a feature that is constant, up to rounding, or has fewer than two complete cases.

    See Also
    --------
    StableFeatures : Selection by this figure, where each case has only one mask.

    References
    ----------
    Shrout and Fleiss, Intraclass correlations: uses in assessing rater reliability, Psychological
    Bulletin 86 (1979) 420.

    Examples
    --------
    >>> float(icc([[1, 2], [4, 5], [7, 8]]).round(3))
    0.946
    """
    readings = np.asarray(values, np.float64)
    if readings.ndim not in (2, 3) or min(readings.shape[:2]) < 2:
        raise ValueError(
            f"values has shape {readings.shape}. Give cases x readers x features, with at least "
            "two cases and two readers."
        )
    complete: Array = np.logical_and.reduce(np.isfinite(readings), axis=1)
    n_cases, n_readers = complete.sum(axis=0), readings.shape[1]
    readings = np.where(complete[:, None], readings, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        readings /= np.abs(readings).max(axis=(0, 1))  # so that no square overflows
        means = readings.mean(axis=1)
        offsets = complete * (means - means.sum(axis=0) / n_cases)
        between = n_readers * (offsets**2).sum(axis=0) / (n_cases - 1)
        within = readings.var(axis=1, ddof=1).sum(axis=0) / n_cases
        total = between + (n_readers - 1) * within
        is_defined = (n_cases > 1) & (total > _ROUNDING**2)
        return np.where(is_defined, (between - within) / total, np.nan)[()]
