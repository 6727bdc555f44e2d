"""Where a column's values usually end, without keeping any one case's value."""

import numpy as np

from sktexture.base.categories import FEWEST_MEASURED, FEWEST_PATIENTS
from sktexture.image import Array

_TAIL = 0.05


def usual_limits(table: Array) -> Array:
    """Return a row of low and one of high limits: about the 5th and the 95th percentiles."""
    return np.array([_limits(np.sort(column[np.isfinite(column)])) for column in table.T]).T


def _limits(ordered: Array) -> tuple[float, float]:
    if len(ordered) < FEWEST_PATIENTS:
        return 0.0, 0.0
    is_first = np.r_[True, ordered[1:] != ordered[:-1]]
    if len(distinct := ordered[is_first]) < FEWEST_MEASURED:  # the steps of a scale
        counts = np.diff(np.flatnonzero(is_first), append=len(ordered))
        if len(common := distinct[counts >= FEWEST_PATIENTS]):
            return common[0], common[-1]
        return ordered.mean() - ordered.std(), ordered.mean() + ordered.std()
    # Equal values may be one patient's, so each limit is the mean of three different ones.
    tail = max(int(_TAIL * len(ordered)) - 1, 0)
    first, last = np.searchsorted(distinct, ordered[[tail, -1 - tail]])
    first = min(first, len(distinct) - FEWEST_MEASURED)
    last = max(last + 1, first + FEWEST_MEASURED)
    return distinct[first:][:FEWEST_PATIENTS].mean(), distinct[:last][-FEWEST_PATIENTS:].mean()
