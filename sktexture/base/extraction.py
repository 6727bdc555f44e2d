"""Running a fitted model as far as its table of features."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from sktexture.base.inputs import image_columns
from sktexture.base.wrappers import is_sampler, split_first, stages
from sktexture.exceptions import ImageError
from sktexture.image import Array, Image


class Extracted(NamedTuple):
    """What some leading `steps` of a model made of X, and the model that goes on from there."""

    table: Any
    rest: Any
    steps: tuple[Any, ...] = ()

    @property
    def names(self) -> list[Any] | None:
        """The columns, or None if the model has no one table of features."""
        if _holds_images(self.table) or is_pairwise(self.rest):
            return None
        if isinstance(self.table, pd.DataFrame):
            return list(self.table.columns)
        if len(shape := np.asarray(self.table).shape) != 2:
            return None
        names = names_out(self.steps[-1]) if self.steps else None
        return list(numbered(shape[1]) if names is None or len(names) != shape[1] else names)

    def numbers(self) -> pd.DataFrame | None:
        """Return the columns that hold numbers, if there is a table."""
        if (names := self.names) is None:
            return None
        is_frame = isinstance(self.table, pd.DataFrame)
        frame = self.table if is_frame else pd.DataFrame(np.asarray(self.table), columns=names)
        return frame.infer_objects().select_dtypes("number").reset_index(drop=True)

    def onward(self, *, exactly: bool = False) -> "Extracted":
        """Run steps until no image is left, or the rest cannot be parted (`exactly`)."""
        table, rest, steps = self
        while _holds_images(table) and (split := split_first(rest)) and split.is_exact >= exactly:
            table, rest, steps = split.first.transform(table), split.rest, (*steps, split.first)
        return Extracted(table, rest, steps)


def at_last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the step that predicts, and X as the steps before it hand it on."""
    while (split := split_first(model)) and split.is_exact:
        model, X = split.rest, split.first.transform(X)
    return model, X


def is_pairwise(model: Any) -> bool:
    """Whether a model takes a precomputed kernel, whose columns are cases too."""
    return hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise


def names_out(step: Any, names_in: Any = None) -> Array | None:
    """Return the names of a step's output, if it can tell them."""
    try:
        return np.asarray(step.get_feature_names_out(names_in), dtype=object)
    except (AttributeError, TypeError, ValueError):
        return names_in if is_sampler(step) else None


def named_stages(model: Any) -> Iterator[tuple[Any, Array | None]]:
    """Yield each stage with the names of its input, where they are known."""
    names = None
    for step in stages(model):
        names = getattr(step, "feature_names_in_", names)
        if names is not None and len(names) != getattr(step, "n_features_in_", len(names)):
            names = None
        yield step, names
        names = names_out(step, names)


def numbered(count: int) -> Array:
    """Name columns as scikit-learn does."""
    return np.array([f"x{k}" for k in range(count)], dtype=object)


def _holds_images(X: Any) -> bool:
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] > 1:  # its text is categories
        return X.dtype == object and any(isinstance(cell, Image) for cell in X.flat)
    try:
        return bool(image_columns(X))
    except ImageError:  # a form of images that only a user's step takes
        return True
