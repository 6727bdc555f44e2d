"""The checks that estimators' parameters share."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from sktexture.exceptions import ArgumentError


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    """Refuse a parameter that is not one of `options`."""
    if not (value is None or isinstance(value, str)) or value not in options:
        raise ValueError(f"{name} must be one of {list(options)}, not {value!r}.")


def check_options(values: Any, name: str, options: Collection[str]) -> tuple[str, ...]:
    """Return a choice of several `options`, given as a sequence, one name, or "all"."""
    if isinstance(values, str):
        values = options if values == "all" else [values]
    chosen = tuple(values) if np.iterable(values) else ()
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError(f"{name} must list one or more of {list(options)}, each once.")
    for value in chosen:
        check_option(value, f"Each of {name}", options)
    return chosen


def check_count(value: Any, name: str, least: int = 1, most: int | None = None) -> None:
    """Refuse a parameter that is not a whole number from `least` to `most`."""
    check_scalar(value, name, Integral, min_val=least, max_val=most)


def check_positive(value: Any, name: str, *, or_zero: bool = False) -> None:
    """Refuse a parameter that is not a finite number above zero."""
    if not (isinstance(value, Real) and (0 < float(value) < np.inf or (or_zero and value == 0))):
        bound = "0 or more" if or_zero else "above 0"
        raise ValueError(f"{name} must be a finite number, {bound}, not {value!r}.")


def check_kind(value: Any, name: str, kinds: Any, words: str) -> None:
    """Refuse an argument that is not of the `kinds` that `isinstance` takes."""
    if not isinstance(value, kinds):
        raise ArgumentError(f"{name} must be {words}, not {type(value).__name__}.")


def check_estimator_given(model: Any) -> None:
    """Refuse a model that is no estimator, or a class in place of one."""
    if isinstance(model, type) or not hasattr(model, "fit"):
        raise ArgumentError(
            "The first argument must be an estimator, such as make_texture_pipeline() or "
            f"result.estimator, not {getattr(model, '__name__', type(model).__name__)}."
        )
