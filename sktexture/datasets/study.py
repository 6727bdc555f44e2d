"""A study's cases, with all that is known about them."""

from collections.abc import Mapping, Sequence
from copy import copy
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from sktexture.base.inputs import as_column
from sktexture.exceptions import ArgumentError
from sktexture.image import Array, Image
from sktexture.outcomes.choosing import kind_of_study
from sktexture.schema import Schema

_ROWS_SHOWN, _COLUMNS_SHOWN = 10, 20


class Study(Bunch):
    """A study's cases, as `load_study` returns them. `evaluate` takes it in place of X and y.

    It is a dictionary whose keys are also attributes. Each array and frame has one row per case.
    ``len(study)`` counts the cases, and ``study[rows]`` is a study of some of them, chosen by a
    slice, by positions or by a mask.

    Attributes
    ----------
    X : DataFrame
        One column of `Image` per image of a case, with None where it is missing, and then the
        clinical columns. The default image column is called "image".
    images : array of Image
        The first column of `X`.
    target : array or None
        Each case's class as text, its value as a float, or its (event, time) in a structured array.
    target_columns : list of str
        The column of a value, or those of the time and the event. Empty for classes.
    groups, sites : array of str, or None
        Each case's patient and site.
    ids : array of str
        The column "id", or else the paths.
    rows : array of int, or None
        Each case's row in the table's file, as a spreadsheet numbers it.
    schema : Schema
        What each column was taken to mean.
    frame : DataFrame
        The whole table, with its other columns as numbers where they hold only numbers.
    unused : list of str
        The table's columns that have no role, apart from those that `index_dicom` made.
    reading : dict
        The arguments of `load_study` that new cases need too. A saved model carries them.
    notes : list of str
        The warnings that loading raised. `evaluate` repeats them in its result.

    See Also
    --------
    load_study, simulate_study

    Examples
    --------
    >>> from sktexture import simulate_study
    >>> simulate_study(4)
    Study(8 cases, 4 patients, 2 classes, X=['image'])
    >>> study = simulate_study(4)
    >>> len(study), len(study[study.target == "fine"])
    (8, 4)
    """

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return super().__getitem__(key)
        rows = _positions(key, len(self))
        return type(self)(**{name: _taken(one, rows, len(self)) for name, one in self.items()})

    def _repr_html_(self) -> str:
        shown = self.frame.to_html(max_rows=_ROWS_SHOWN, max_cols=_COLUMNS_SHOWN)
        meaning = f"<pre>{escape(repr(self.schema))}</pre>" * bool(self.schema.columns)
        return f"<p><strong>{escape(repr(self))}</strong></p>{meaning}{shown}"

    def __repr__(self) -> str:
        counts = [f"{len(self.ids)} cases"]
        for key, name in {"groups": "patients", "target": None, "sites": "sites"}.items():
            if (values := self.get(key)) is not None:
                n = len(np.unique(values))
                count = f"{n} {name and name.removesuffix('s' * (n == 1))}"
                counts.append(count if name else kind_of_study(self).counted(values))
        return f"Study({', '.join(counts)}, X={list(self.X)})"


def make_study(
    images: Mapping[str, Sequence[Image | None]],
    cases: pd.DataFrame,
    frame: pd.DataFrame,
    schema: Schema,
    *,
    clinical: Mapping[str, pd.Series] | None = None,
    target: Array | None = None,
    unused: Sequence[str] = (),
    notes: Sequence[str] = (),
    rows: Array | None = None,
) -> Study:
    """Gather a study. `cases` has the column "id", and maybe "label", "patient" and "site"."""
    columns = {name: as_column(list(column))[:, 0] for name, column in images.items()}
    X = pd.DataFrame(columns, dtype=object)
    for name, values in (clinical or {}).items():
        X[name] = values.reset_index(drop=True)
    keys = {"target": "label", "groups": "patient", "sites": "site", "ids": "id"}
    fields = {
        k: cases[r].to_numpy(object, copy=True) if r in cases else None for k, r in keys.items()
    }
    return Study(
        images=next(iter(columns.values())).copy(),
        X=X,
        **fields | ({} if target is None else {"target": target}),
        frame=frame.reset_index(drop=True),
        unused=list(unused),
        notes=list(notes),
        rows=rows,
        schema=schema,
        reading=dict(schema.reading),
        target_columns=[c.header for c in schema.columns if c.role in ("value", "time", "event")],
    )


def _positions(key: Any, n_cases: int) -> Array:
    chosen = key if isinstance(key, slice) else np.asarray(key)
    if not isinstance(chosen, slice):
        if chosen.ndim > 1 or (chosen.size and chosen.dtype.kind not in "biu"):
            raise ArgumentError(
                "Choose a study's cases by a slice, by positions, or by a mask such as "
                "study.sites == 'A'. For ids, use np.isin(study.ids, ids)."
            )
        chosen = chosen.ravel() if chosen.size else np.zeros(0, int)
    try:
        return np.arange(n_cases)[chosen]
    except IndexError:
        raise IndexError(
            f"The study has {n_cases} cases. Give positions below that, or a mask of that length."
        ) from None


def _taken(value: Any, rows: Array, n_cases: int) -> Any:
    if isinstance(value, pd.DataFrame | pd.Series) and len(value) == n_cases:
        return value.iloc[rows].reset_index(drop=True)
    if isinstance(value, np.ndarray) and value.shape[:1] == (n_cases,):
        return value[rows]
    return copy(value)
