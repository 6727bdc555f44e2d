"""New cases whose features lie far outside those of the training cases."""

import numpy as np
import pandas as pd

from sktexture.tabular.limits import usual_limits

Ranges = dict[str, list[float]]

# Beyond the usual limits, in units of the distance between them. Some features have long tails, so
# a case must be far out in many, or very far out in one.
_FAR, _VERY_FAR, _MANY = 1.5, 15.0, 0.05
_MOST_NAMED = 5


def usual_ranges(features: pd.DataFrame | None) -> Ranges | None:
    """Return each feature's usual limits, if there is a table."""
    if features is None or features.empty:
        return None
    limits = usual_limits(features.to_numpy(np.float64, na_value=np.nan))
    return dict(zip(map(str, features), limits.T.tolist(), strict=True))


def mark_unusual(features: pd.DataFrame, ranges: Ranges) -> pd.DataFrame:
    """Say whether each case is ``unusual``, and in which features."""
    features = features.rename(columns=str)
    features = features.loc[:, ~features.columns.duplicated()]
    names = np.array([name for name, (low, high) in ranges.items() if high > low], object)
    low, high = np.reshape([ranges[name] for name in names], (-1, 2)).T
    values = features.reindex(columns=names).to_numpy(np.float64, na_value=np.nan)
    beyond = np.nan_to_num(np.maximum(low - values, values - high) / (high - low))
    is_unusual = (beyond > _FAR).sum(axis=1) > _MANY * len(names)
    is_unusual |= (beyond > _VERY_FAR).any(axis=1)
    said: list[str | None] = [None] * len(values)
    for row in np.flatnonzero(is_unusual):
        far = np.argsort(-beyond[row], kind="stable")[: np.sum(beyond[row] > _FAR)]
        sides = [f"{names[k]} {'high' if values[row, k] > high[k] else 'low'}" for k in far]
        more = [f"and {len(far) - _MOST_NAMED} more"] * (len(far) > _MOST_NAMED)
        said[row] = "; ".join(sides[:_MOST_NAMED] + more)
    return pd.DataFrame({"unusual": is_unusual, "unusual_features": said})
