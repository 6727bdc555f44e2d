"""The one place that interprets X."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, get_tags
from sklearn.utils.validation import validate_data

from sktexture.base.columns import in_pandas
from sktexture.exceptions import ArgumentError, ImageError, StudyError, TableInputWarning
from sktexture.execution.recording import warn
from sktexture.image import Array, Image, format_shape
from sktexture.image.checks import knows_its_place
from sktexture.io import FileImage, ImageSource, read_image
from sktexture.io.formats.picture import looks_like_colour

MAX_TABLE_COLUMNS = 10
_PATHS_TRIED = 5
ImageColumns = dict[Any, list[Image | None]]


class Batch(NamedTuple):
    """The images in X. `table_width` is set if they were the rows of a numeric table."""

    images: list[Image]
    table_width: int | None = None


def read_batch(estimator: BaseEstimator, X: Any, *, reset: bool) -> Batch:
    """Interpret X for an estimator's `fit` (`reset`) or `transform`."""
    items = _image_items(X)
    if items is None:
        return _read_table(estimator, X, reset)
    if reset:
        name = X.columns[0] if isinstance(X, pd.DataFrame) else getattr(X, "name", None)
        vars(estimator).pop("feature_names_in_", None)
        if isinstance(name, str):
            estimator.feature_names_in_ = np.array([name], dtype=object)
        estimator.n_features_in_ = 1
    return Batch(_to_images(items))


def as_images(X: Any, channel_axis: int | None = None) -> list[Image]:
    """Return any form of X as a list of images. Files stay on disk until they are used.

    Parameters
    ----------
    X : sequence of Image, array or path
        Also the output of an image step, a frame with one column, or a stack of equal images.
    channel_axis : int, optional
        The axis of red, green and blue within each array: -1 for most, and 0 for torch's.

    Returns
    -------
    list of Image

    See Also
    --------
    Image : What it returns.

    Examples
    --------
    >>> import numpy as np
    >>> as_images(np.zeros((2, 8, 6)))
    [Image(8 x 6), Image(8 x 6)]
    """
    if channel_axis is not None:
        return _to_images(list(X), channel_axis)
    items = _image_items(X)
    if items is None:
        raise ImageError(f"Expected a list of images but got a table of numbers: {_BARE_FIX}")
    return _to_images(items)


def image_columns(X: Any) -> ImageColumns:
    """Return the images in X by column, with None for a missing one. A plain table has none."""
    if not isinstance(X := in_pandas(X), pd.DataFrame):
        items = _image_items(X)
        return {} if items is None else {"image": [*_to_images(items)]}
    columns: ImageColumns = {}
    for name, column in X.select_dtypes(exclude=["number", "bool", "datetime"]).items():
        present = [not is_missing(item) for item in column]
        if any(map(_is_surely_an_image, column[present][:_PATHS_TRIED])):
            images = iter(_to_images(column[present].tolist()))
            columns[name] = [next(images) if here else None for here in present]
    return columns


class Layout(TypedDict):
    """The names of the training columns: all, those of images, and those with nothing in them."""

    columns: list[Any]
    images: list[Any]
    empty: list[Any]


class CaseFrame(NamedTuple):
    """X as a frame, and the images that are present in it, by column and row."""

    frame: pd.DataFrame
    images: dict[Any, dict[int, Image]]
    table_width: int | None = None


def read_cases(estimator: BaseEstimator, X: Any) -> tuple[CaseFrame, Layout]:
    """Interpret X for the `fit` of a step that takes images or a frame such as `Study.X`."""
    X = in_pandas(X)
    if isinstance(X, pd.DataFrame) and (images := image_columns(X)):
        validate_data(estimator, X, skip_check_array=True)
        cases = _case_frame(X, images)
    else:
        batch = read_batch(estimator, X, reset=True)
        named = batch.table_width is None and hasattr(estimator, "feature_names_in_")
        cases = _one_column(X, batch, estimator.feature_names_in_[0] if named else "image")
    empty = [name for name, column in cases.frame.items() if all(map(is_missing, column))]
    return cases, Layout(columns=list(cases.frame), images=list(cases.images), empty=empty)


def read_cases_like(estimator: BaseEstimator, X: Any, layout: Layout) -> CaseFrame:
    """Give new cases the training columns. A lone column of images may have any name."""
    X = in_pandas(X)
    columns, first = layout["columns"], layout["images"][0]
    if not isinstance(X, pd.DataFrame) or (first not in X and not image_columns(X)):
        cases = _one_column(X, read_batch(estimator, X, reset=False), first)
        if len(columns) == 1:
            return cases
        X = cases.frame if len(layout["images"]) == 1 else cases.frame[[]]
    elif first not in X and len(layout["images"]) == 1 and 1 in (len(columns), X.shape[1]):
        offered = list(image_columns(X))
        X = X.rename(columns={offered[0]: first}) if len(offered) == 1 else X
    if absent := [name for name in columns if name not in X and name not in layout["empty"]]:
        raise StudyError(
            f"The model needs the columns {absent}, which the new cases lack. Give a frame with "
            f"the columns {columns}, such as the X of a study that is loaded like the training "
            "one. To harmonize, add the sites: study.X.assign(site=study.sites)."
        )
    images: ImageColumns = {
        name: [None if is_missing(item) else as_image(item) for item in X[name]]
        for name in layout["images"]
    }
    return _case_frame(X.reindex(columns=columns), images)


def _one_column(X: Any, batch: Batch, name: Any) -> CaseFrame:
    index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
    frame = pd.DataFrame(as_column(batch.images), index, [name])
    return CaseFrame(frame, {name: dict(enumerate(batch.images))}, batch.table_width)


def _case_frame(frame: pd.DataFrame, images: ImageColumns) -> CaseFrame:
    present = {
        name: {row: image for row, image in enumerate(column) if image is not None}
        for name, column in images.items()
    }
    imageless = sorted(set(range(len(frame))).difference(*present.values()))
    if blank := [row for row in imageless if all(map(is_missing, frame.iloc[row]))]:
        raise ImageError(f"The rows {blank[:10]} of X hold no image. Give one, or leave them out.")
    return CaseFrame(frame, present)


def first_images(columns: ImageColumns) -> list[Image | None]:
    """Return one image of each case, to show or to name it by."""
    rows = zip(*columns.values(), strict=True)
    return [next((image for image in row if image is not None), None) for row in rows]


def is_missing(item: Any) -> bool:
    """Whether a cell of a frame is empty."""
    return item is None or item is pd.NA or (np.isscalar(item) and (item != item or item == ""))


def _is_surely_an_image(item: Any) -> bool:
    """Text is a path only if it names a file or a series. A class's folder shares its name."""
    if not isinstance(item, str):
        return _is_image(item)
    return os.path.isfile(item) or (os.path.isdir(item) and bool(os.path.dirname(item)))


def count_cases(X: Any) -> int:
    """Return the number of cases in X. A sparse matrix has no length."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: Array) -> Any:
    """Return some cases of X, in the form that X has."""
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    return X.iloc[rows] if isinstance(X, pd.DataFrame | pd.Series) else X[rows]


def as_image(item: Any, channel_axis: int | None = None) -> Image:
    """Interpret one item of X: an `Image`, an array, a masked array or a path."""
    if isinstance(item, Image):
        return item
    if isinstance(item, str | os.PathLike):
        return FileImage(ImageSource.of(item), str(item))
    if knows_its_place(item):
        return read_image(item)
    pixels = np.asanyarray(item)
    if channel_axis is None and looks_like_colour(pixels):
        raise ImageError(
            f"an array of {format_shape(pixels.shape)} looks like a colour picture. "
            "Wrap it in Image(array, channel_axis=-1) or, if it is a volume, in Image(array)."
        )
    return Image(pixels, channel_axis=channel_axis)


def as_column(images: Sequence[Image | None]) -> Array:
    """Pack images in the (n, 1) object array that image steps return."""
    return np.fromiter(images, dtype=object, count=len(images)).reshape(-1, 1)


_BARE_FIX = "for one image pass [X]; for flattened images pass X.reshape(-1, h, w)."


def _image_items(X: Any) -> Collection[Any] | None:
    """Return the items of X, or None if X is (meant as) a table of numbers."""
    if isinstance(X, Image | str | os.PathLike) or knows_its_place(X):
        raise ImageError("X is a single image or path, not a batch: for one image pass [X].")
    if isinstance(X, Mapping) and not sparse.issparse(X):
        raise ArgumentError("X must be images or a frame. Of a Study, pass its X and target.")
    if isinstance(X, list | tuple):
        return X if not X or any(_is_image(item) for item in X) else None
    if sparse.issparse(X):
        return None
    array = X.to_numpy() if isinstance(X, pd.DataFrame | pd.Series) else np.asanyarray(X)
    if array.dtype.kind in "OUT" and any(_is_image(item) for item in array.flat):
        if array.ndim > 1 and array.shape[1:] != (1,):
            raise ImageError(
                f"X has {array.shape[1]} columns, but a step takes one column of images. "
                "Select that column, for instance with a ColumnTransformer."
            )
        return array.ravel()
    if looks_like_colour(array):
        raise ImageError(
            f"X, of {format_shape(array.shape)}, looks like one colour picture. "
            "For one image pass [Image(X, channel_axis=-1)]."
        )
    return array if array.ndim >= 3 else None


def _is_image(item: Any) -> bool:
    return (
        isinstance(item, Image | str | os.PathLike) or knows_its_place(item) or np.ndim(item) >= 2
    )


def _has_three_planes(item: Any) -> bool:
    shape: Any = () if knows_its_place(item) else getattr(item, "shape", ())
    return len(shape) == 3 and shape[0] == 3 and min(shape[1:]) > 10


def _to_images(items: Collection[Any], channel_axis: int | None = None) -> list[Image]:
    if not len(items):
        raise ImageError("X is empty. Pass at least one image.")
    is_batch = len(items) > 1 or getattr(items, "ndim", 0) == 4
    if channel_axis is None and is_batch and all(map(_has_three_planes, items)):
        raise ImageError(
            "Each array in X has three planes, which may be colour channels or slices. Pass "
            "as_images(X, channel_axis=0) for colour, or wrap each volume in Image(array)."
        )
    images = []
    for index, item in enumerate(items):
        try:
            images.append(as_image(item, channel_axis))
        except ImageError as error:
            raise ImageError(f"item {index} of X: {error}") from None
    return images


def _read_table(estimator: BaseEstimator, X: Any, reset: bool) -> Batch:
    n_rows, width = check_array(X, ensure_all_finite=False, estimator=estimator).shape
    if width > MAX_TABLE_COLUMNS:
        raise ImageError(f"X is a bare 2-D array of {n_rows} x {width}: {_BARE_FIX}")
    finite = "allow-nan" if get_tags(estimator).input_tags.allow_nan else True
    table = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=finite)
    detail = f"each row is an image of 1 x {width} pixels. If X is one image, pass [X]."
    warn(TableInputWarning.of("X is read as a table:", detail), stacklevel=4)
    return Batch([Image(np.ma.masked_invalid(row[None])) for row in table], width)


def place_of(rows: Array | None, position: int) -> str:
    """Name a case by its row in the table's file or, without one, by its number from 1."""
    return f"case {position + 1}" if rows is None else f"row {rows[position]}"


def places_by_name(
    ids: Iterable[object], images: ImageColumns, rows: Array | None
) -> dict[str, str]:
    """Return the place of each case, by its id and by the names of its images."""
    names: list[list[object]] = [[image and image.name for image in one] for one in images.values()]
    names.append(list(ids))
    return {str(name): place_of(rows, k) for one in names for k, name in enumerate(one) if name}
