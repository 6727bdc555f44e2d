"""A study's cases, with all that is known about them."""

from collections.abc import Mapping, Sequence

import pandas as pd
from sklearn.utils import Bunch

from sktexture.core.inputs import as_column
from sktexture.image import Image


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
    target, groups, sites : array of str, or None
        Each case's class, patient and site.
    ids : array of str
        The column "id", or else the paths.
    frame : DataFrame
        The whole table, with its other columns as numbers where they hold only numbers.
    unused : list of str
        The table's columns that have no role.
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
        counted = {"groups": "patients", "target": "classes", "sites": "sites"}
        counts = [f"{len(self.ids)} cases"] + [
            f"{len(set(self[key]))} {name}"
            for key, name in counted.items()
            if self.get(key) is not None
        ]
        return f"Study({', '.join(counts)}, X={list(self.X)})"


def make_study(
    images: Mapping[str, Sequence[Image | None]],
    cases: pd.DataFrame,
    frame: pd.DataFrame,
    *,
    clinical: Mapping[str, pd.Series] | None = None,
    unused: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Study:
    """Gather a study. `cases` has the column "id", and maybe "label", "patient" and "site"."""
    columns = {name: as_column(list(own))[:, 0] for name, own in images.items()}
    X = pd.DataFrame(columns, dtype=object)
    for name, values in (clinical or {}).items():
        X[name] = values.reset_index(drop=True)
    keys = {"target": "label", "groups": "patient", "sites": "site", "ids": "id"}
    return Study(
        images=next(iter(columns.values())).copy(),
        X=X,
        **{
            k: cases[r].to_numpy(object, copy=True) if r in cases else None for k, r in keys.items()
        },
        frame=frame.reset_index(drop=True),
        unused=list(unused),
        notes=list(notes),
    )
