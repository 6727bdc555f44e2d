"""Loading a study from a label table or from class folders."""

import warnings
from collections.abc import Sequence

import pandas as pd

from sktexture.base.parameters import check_kind
from sktexture.datasets.assembling import checked_study
from sktexture.datasets.options import Options
from sktexture.datasets.study import Study
from sktexture.datasets.study_table import read_study_table
from sktexture.exceptions import as_one_warning
from sktexture.io.disk.files import PathLike
from sktexture.io.labels import Label
from sktexture.schema import Schema


def load_study(
    path: PathLike | pd.DataFrame,
    image: str | Sequence[str] = "path",
    mask: str | Sequence[str] | None = "mask",
    label: str | None = "label",
    group: str | None = "patient",
    *,
    value: str | None = None,
    time: str | None = None,
    event: str | None = None,
    censored: str | Sequence[str] | None = None,
    clinical: str | Sequence[str] | None = None,
    join: PathLike | pd.DataFrame | None = None,
    join_on: str | None = None,
    site: str | None = "site",
    spacing: float | str | Sequence[float] | None = None,
    mask_label: Label = None,
    series: int | str | None = None,
    volume: int | str | None = None,
    resample_mask: bool | str | None = None,
    suv: bool = True,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    schema: Schema | None = None,
    key_file: PathLike | None = None,
    root: PathLike | None = None,
    check_files: bool = True,
) -> Study:
    """List a study's images with their masks, outcomes and patients. The images stay on disk.

    All missing files and bad rows are reported in one error. So is a column that looks like masks
    or patients, but was not named as such. One that looks like a missing pixel size is
    named in a warning.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV or xlsx table, a pandas or polars frame, or a folder with one folder per class.
    image : str or list of str, default="path"
        The column of image paths, in any case. With several, a case may lack some of its images.
    mask : str, list of str or None, default="mask"
        The column of mask paths, for all images or one for each. It may be absent under its default
        name; None ignores it.
    label : str or None, default="label"
        The column of classes, likewise.
    group : str or None, default="patient"
        The column of patients, likewise. A patient's images stay in one fold.
    value : str, optional
        The column of a measured value to predict, in place of classes.
    time, event : str, optional
        The columns of a survival outcome: the length of follow-up, and whether it ended in the
        event (1 or 0, yes or no, dead or alive, and the like). For any other coding add what means
        the event, as in ``"status=2"``.
    censored : str or list of str, optional
        The cells of the event's column that mean no event, where that is not plain.
    clinical : str or list of str, optional
        The columns that go into ``X`` beside the images, as numbers or categories. Gaps are NaN.
    join : path or DataFrame, optional
        A second table with more columns. It is matched by id, image file or patient.
    join_on : str, optional
        The column by which to match it, or one of each table, as in ``"patient=ID"``.
    site : str or None, default="site"
        The column that says where each image was made. It may be absent under its default name.
    spacing : float, sequence of float or str, optional
        The pixel size in mm, or the column that holds it, for files that state none.
    mask_label : int, str or list, optional
        The ROI's number or name in masks that hold several, or the column that gives it per row.
        The default is a column "mask_label".
    series : int or str, optional
        The number or UID of the DICOM series in each folder, or the column that gives it. By
        default a column "series", if it chooses among the images of a folder. For a column of
        numbers, that is tried on a few images.
    volume : int or str, optional
        The phase, echo or channel, counted from 0, or the column that gives it. By default a column
        "volume", if it chooses among the images of a file or folder.
    resample_mask : bool or str, optional
        Whether to bring masks from another grid onto their images, or the column that says so. The
        default is a column "resample_mask", or else False.
    suv : bool, default=True
        Read DICOM PET as SUV by body weight. False keeps the stored unit.
    sheet : str, optional
        The sheet, if several sheets of a workbook hold a table.
    encoding : str, optional
        The encoding of the tables' text, such as "cp1251". By default it is detected.
    decimal : {".", ","}, optional
        The decimal mark, for numbers such as "1,630" that can be read in two ways.
    schema : Schema, optional
        That of another study, or a model's ``saved_["schema"]``. The table is then read as that one
        was, but for the arguments that you change. It may lack the outcome, patients and sites.
    key_file : path, optional
        The key of an index's pseudonyms, to join hospital ids to it. See `index_dicom`.
    root : path, optional
        Where relative paths start: by default the table's folder, or the working directory.
    check_files : bool, default=True
        If false, a missing file is an error only when it is read, and masks for only some cases
        give a warning instead of an error.

    Returns
    -------
    Study

    See Also
    --------
    Schema : What was understood of the table.
    index_dicom : Make the table from a DICOM export.
    read_image : Read one image with its mask.
    evaluate : Cross-validate a model on the study.

    Examples
    --------
    >>> import pandas as pd
    >>> from pydicom.data import get_testdata_file
    >>> table = pd.DataFrame({"Path": [get_testdata_file("CT_small.dcm")], "Patient": ["007"]})
    >>> study = load_study(table, join=pd.DataFrame({"patient": [7], "age": [61]}), clinical="age")
    >>> study.images[0].pixels.shape, study.groups[0], study.X["age"].tolist()
    ((128, 128), '007', [61.0])
    """
    check_kind(schema, "schema", Schema | None, "a Schema, such as study.schema")
    options = Options.of(schema, Options.unlike_defaults(locals()))
    study = checked_study(read_study_table(path, options, schema), options, schema)
    if study.notes:
        warnings.warn(as_one_warning(study.notes), stacklevel=2)
    return study
