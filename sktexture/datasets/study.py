"""A study's cases, with all that is known about them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from sktexture.base.inputs import as_column
from sktexture.image import Array, Image
from sktexture.outcomes.choosing import kind_of_study


class Study(Bunch):
    """A study's cases, as `load_study` returns them. `evaluate` takes it in place of X and y.

    It is a dictionary whose keys are also attributes. Each array and frame has one row per case.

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
    """

    def __repr__(self) -> str:
        counts = [f"{len(self.ids)} cases"]
        for key, name in {"groups": "patients", "target": None, "sites": "sites"}.items():
            if (values := self.get(key)) is not None:
                count = f"{len(np.unique(values))} {name}"
                counts.append(count if name else kind_of_study(self).counted(values))
        return f"Study({', '.join(counts)}, X={list(self.X)})"


def make_study(
    images: Mapping[str, Sequence[Image | None]],
    cases: pd.DataFrame,
    frame: pd.DataFrame,
    *,
    clinical: Mapping[str, pd.Series] | None = None,
    target: Array | None = None,
    unused: Sequence[str] = (),
    notes: Sequence[str] = (),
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
        reading={},
        target_columns=[],
    )
