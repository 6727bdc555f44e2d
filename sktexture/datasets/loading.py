"""Loading a study from a label table or from class folders."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from sktexture.datasets.choices import choices, reading_options
from sktexture.datasets.clinical import clinical_column, without_gaps
from sktexture.datasets.columns import find, find_roles, require
from sktexture.datasets.indexing import index_columns
from sktexture.datasets.overlooked import ask_about_masks, ask_about_patients, unused_pixel_size
from sktexture.datasets.rows import bad_rows, missing_files, mixed_masks, own_masks
from sktexture.datasets.spacing import Sizes, column_sizes, stated_sizes
from sktexture.datasets.study import Study, make_study
from sktexture.datasets.study_table import mask_label_column, read_study_table, roles_asked
from sktexture.datasets.tables import Table, locate, refuse
from sktexture.datasets.targets import OutcomeColumns
from sktexture.exceptions import ReadWarning, StudyError
from sktexture.image import Image
from sktexture.io import FileImage, ImageSource
from sktexture.io.disk.files import PathLike, readable
from sktexture.io.labels import Label
from sktexture.io.tables.rows import cell_text

_MOST_SITES = 20


def load_study(
    path: PathLike | pd.DataFrame | Table,
    image: str | Sequence[str] = "path",
    mask: str | None = "mask",
    label: str | None = "label",
    group: str | None = "patient",
    *,
    value: str | None = None,
    time: str | None = None,
    event: str | None = None,
    clinical: str | Sequence[str] | None = None,
    join: PathLike | pd.DataFrame | None = None,
    site: str | None = "site",
    spacing: float | str | Sequence[float] | None = None,
    mask_label: Label = None,
    series: int | str | None = None,
    volume: int | str | None = None,
    resample_mask: bool | str | None = None,
    suv: bool = True,
    sheet: str | None = None,
    encoding: str | None = None,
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
        A CSV, TSV or xlsx table, or a folder that holds one folder per class.
    image : str or list of str, default="path"
        The column of image paths, in any case. With several, a case may lack some of its images,
        and its mask applies to each.
    mask : str or None, default="mask"
        The column of mask paths. It may be absent under its default name; None ignores it.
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
    clinical : str or list of str, optional
        The columns that go into ``X`` beside the images, as numbers or categories. Gaps are NaN.
    join : path or DataFrame, optional
        A second table with more columns. It is matched by id, image file or patient.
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
    image_names, clinical = _listed(image), _listed(clinical)
    outcome = OutcomeColumns(value, time, event)
    outcome.check(label)
    label = None if any(outcome) else label
    asked = roles_asked(image_names, mask, label, group, site)
    images = list(asked)[: len(image_names)]
    spacing_name = spacing if isinstance(spacing, str) else None
    measures = [*clinical, *_listed(spacing_name), *outcome.measures()]
    table = read_study_table(path, join, asked, measures, mask_label, sheet, encoding)
    frame, source, notes = table.frame, table.name, list(table.notes)
    folder = table.folder if root is None else Path(root)

    columns = find_roles(list(frame), asked, source)
    may_be_column = isinstance(mask_label, str) or (mask_label is None and "mask" in columns)
    if may_be_column and (roi_column := find(frame, mask_label_column(mask_label))):
        columns["mask_label"] = roi_column
        if (
            label == "label"
            and columns.get("label") == roi_column
            and _are_numbers(frame[roi_column])
        ):
            del columns["label"]  # it numbers the ROIs, as in a PyRadiomics batch table
    if mask_label is not None and "mask" not in columns:
        raise StudyError(f"{source} has no mask column for the mask label {mask_label!r}.")
    if len({columns[role] for role in images}) < len(images):
        raise StudyError(f"image={image!r} names one column twice.")
    if site == "site" and "site" in columns and not _could_be_sites(frame[columns["site"]]):
        del columns["site"]
    cases = _cases(frame, columns)
    given = {"series": series, "volume": volume, "resample_mask": resample_mask}
    chosen, choosing = choices(frame, given, cases["path"], folder, source)
    cases = cases.assign(**chosen)
    files = cases[cases.columns.intersection([*images, "mask"])]
    problems = [*table.problems, *bad_rows(cases, images, asked), *own_masks(files, folder)]
    problems += missing_files(files, folder) if check_files else []
    cases["id"] = _case_ids(cases, images)
    if mixed := mixed_masks(cases):
        if check_files:
            problems.append(
                f"{mixed} Add the masks, drop the rows, or pass mask=None or --no-mask."
            )
        notes.append(mixed)
    refuse(source, problems)

    target, of_outcome = outcome.read(frame, source) if any(outcome) else (None, {})
    measured = {name: require(frame, name, source) for name in clinical}
    spacing_column = spacing_name and find(frame, spacing_name)
    in_use = {*columns.values(), *measured.values(), *choosing.values(), spacing_column}
    in_use |= {*of_outcome.values(), *index_columns(frame)}
    unused = [column for column in frame if column not in in_use]
    if mask and not ("mask" in cases and (cases["mask"] != "").any()):
        ask_about_masks(frame[unused], cases[images], folder, source)
    if group and "patient" not in cases and ("label" in cases or of_outcome):
        targets = frame[next(iter(of_outcome.values()))] if of_outcome else None
        ask_about_patients(frame[unused], cases.get("label", targets), source)

    if spacing_column:
        sizes = column_sizes(frame[spacing_column], source)
    else:
        sizes = [None if spacing is None else stated_sizes(spacing)] * len(cases)
    shown = ["image"] if image_names == ["path"] else image_names
    X = _images(cases, dict(zip(images, shown, strict=True)), folder, mask_label, sizes, suv)
    if spacing is None and (label or of_outcome):
        notes += unused_pixel_size(frame[unused], next(filter(None, chain(*X.values()))))
    keys = {role: column for role, column in columns.items() if role in asked and role != "site"}
    study = make_study(
        X,
        cases,
        frame.assign(**{c: cases[role] for role, c in keys.items()}).rename(
            columns={column: asked[role] for role, column in keys.items()}
        ),
        clinical=_clinical(frame, measured, cases, columns | of_outcome, shown),
        target=target,
        unused=unused,
        notes=notes,
    )
    study.target_columns = list(of_outcome.values())
    study.reading = {
        "image": image_names,
        "mask": mask,
        "group": group,
        "site": site,
        "clinical": clinical,
        "spacing": spacing if spacing is None or spacing_name else stated_sizes(spacing),
        "mask_label": mask_label,
        # A UID names one patient's scan.
        "series": series if "series" in choosing or str(series).isdecimal() else None,
        "volume": volume,
        "resample_mask": resample_mask,
        "suv": suv,
    }
    for text in notes:
        warnings.warn(text, ReadWarning, stacklevel=2)
    return study


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _are_numbers(cells: pd.Series) -> bool:
    return all(text.isdecimal() for text in map(cell_text, cells))


def _could_be_sites(cells: pd.Series) -> bool:
    """Tell sites from an empty column, or a "center" that holds each lesion's position."""
    return 0 < without_gaps(cells).nunique() <= max(_MOST_SITES, len(cells) / 2)


def _cases(frame: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Return one column of text per role."""
    text = {role: frame[column].astype(object).map(cell_text) for role, column in columns.items()}
    cases = pd.DataFrame(text, dtype=object)
    for role in cases.columns.intersection(["label", "patient", "site"]):
        cases[role] = cases[role].map(readable).str.normalize("NFC")  # accents have two spellings
    if "path 1" in cases:
        for role in cases.filter(like="path"):
            cases[role] = without_gaps(cases[role]).reindex(cases.index, fill_value="")
    return cases


def _case_ids(cases: pd.DataFrame, images: list[str]) -> pd.Series:
    ids = cases["id" if "id" in cases else "path"]
    for role in images:
        ids = ids.mask(ids == "", cases[role])
    for role in filter(cases.__contains__, ["series", "volume", "mask", "mask_label"]):
        ids = ids.mask(ids.duplicated(keep=False), ids + " | " + cases[role])
    return ids


def _images(
    cases: pd.DataFrame,
    names: Mapping[str, str],
    folder: Path,
    mask_label: Label,
    sizes: Sequence[Sizes | None],
    suv: bool,
) -> dict[str, list[Image | None]]:
    images: dict[str, list[Image | None]] = {name: [] for name in names.values()}
    for case, spacing in zip(cases.to_dict("records"), sizes, strict=True):
        mask = locate(case["mask"], folder) if case.get("mask") else None
        label = (case["mask_label"] or None) if "mask_label" in case else mask_label
        is_named_by_path = case["id"] in [case[role] for role in names]
        for role, name in names.items():
            files = case[role] and ImageSource.of(
                locate(case[role], folder),
                mask,
                label if mask else None,
                spacing,
                suv=suv,
                **reading_options(case),
            )
            called = f"{case['id']} [{name}]" if len(names) > 1 else case["id"]
            called = case[role] if is_named_by_path else called
            images[name].append(FileImage(files, called) if files else None)
    return images


def _clinical(
    frame: pd.DataFrame,
    measured: Mapping[str, str],
    cases: pd.DataFrame,
    columns: Mapping[str, str],
    image_names: list[str],
) -> dict[str, pd.Series]:
    roles = {column: role.split()[0] for role, column in columns.items() if role != "site"}
    clinical = {}
    for name, column in measured.items():
        if role := roles.get(column, "path" * (name in image_names)):
            raise StudyError(f"{name!r} is the study's {role}, so it cannot be a clinical column.")
        if column == columns.get("site"):
            clinical[name] = cases["site"]  # its numbers are names
        else:
            clinical[name] = clinical_column(frame[column], cases.get("label"))
    return clinical
