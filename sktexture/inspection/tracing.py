"""Following one case through a model's image steps, and finding the way back to its own grid."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sktexture.base.case_transformer import is_joint_extractor
from sktexture.base.declaring import tags_of
from sktexture.base.image_step import ImageStep
from sktexture.base.inputs import as_column, as_image, image_columns
from sktexture.base.parameters import check_estimator_given
from sktexture.base.wrappers import Parted, split_first, walk
from sktexture.exceptions import ImageError
from sktexture.image import Array, Geometry, Image
from sktexture.preprocessing.settler import ImageSettler


@dataclass(frozen=True)
class Measured:
    """One case after some of a model's steps."""

    given: Image
    image: Image
    X: Any  # the case as `rest` takes it
    column: Any
    rest: Any
    to_given: Array  # the affine matrix from an index of `image` to one of `given`
    is_given_roi: bool = True  # whether the ROI is the given one, at most resampled

    def with_images(self, images: list[Image]) -> Any:
        """Return an X that repeats the case, with each of `images` in place of its own."""
        if not isinstance(self.X, pd.DataFrame):
            return as_column(images)
        frame = self.X.iloc[[0] * len(images)].reset_index(drop=True)
        frame[self.column] = as_column(images)[:, 0]
        return frame


def measured_image(model: Any, image: Any, *, column: Any = None) -> Image:
    """Return the image and the ROI as a fitted model's extractor gets them.

    The arguments are those of `evidence_map`. Steps within a union or a vote are not followed.
    """
    case = _start(model, image, column)
    while (split := split_first(case.rest)) and (later := _after(case, split)):
        case = later
    return case.image.replace(geometry=None) if case.given.geometry is None else case.image


def follow(model: Any, image: Any, column: Any) -> Measured:
    """Run a model's image steps on a case, for as long as it is known where each pixel goes."""
    check_estimator_given(model)
    case = _start(model, image, column)
    while (split := split_first(case.rest)) and (later := _after(case, split)):
        step, before, after = split.first, case.image, later.image
        if (back := _way_back(step, before, after)) is None:
            break
        same_roi = tags_of(step).keeps_roi or _same_roi(before, after)
        case = replace(
            later, to_given=case.to_given @ back, is_given_roi=case.is_given_roi and same_roi
        )
    return case


def joins_images(model: Any, X: Any) -> bool:
    """Whether a case has several images, which the model measures together on one grid."""
    is_joint = any(is_joint_extractor(part) for part, _ in walk(model))
    return is_joint and len(image_columns(X)) > 1


def _start(model: Any, case: Any, column: Any) -> Measured:
    X = case.to_frame().T.infer_objects() if isinstance(case, pd.Series) else case
    if not isinstance(X, pd.DataFrame):
        X, column = as_column([as_image(case)]), None
    if len(X) != 1:
        raise ImageError(f"Expected one case but got {len(X)} rows. Give one, such as X.iloc[0].")
    images = {name: image for name, (image,) in image_columns(X).items() if image is not None}
    column = next(iter(images), None) if column is None else column
    if column not in images:
        where = "" if column is None else f" in {column!r}, only in {list(images)}"
        raise ImageError(f"The case has no image{where}. Give an image, or a row that holds one.")
    given = images[column].load()
    placed = given if given.spacing is None else _placed(given)
    if placed is not given and joins_images(model, X):  # the others must stay on its grid
        X = X.copy()
        for name in images.keys() - {column}:
            other = images[name].load()
            X[name] = as_column([other if other.spacing is None else _placed(other)])[:, 0]
    start = Measured(given, placed, X, column, model, np.eye(given.pixels.ndim + 1))
    return replace(start, X=start.with_images([placed]))


def _after(case: Measured, split: Parted) -> Measured | None:
    """Return the case after a step, if that is one from images to images."""
    if not isinstance(split.first, ImageStep | ImageSettler):
        return None
    X = split.first.transform(case.X)
    images = image_columns(X)
    column = case.column if case.column in images else next(iter(images))
    image = as_image(images[column][0]).load()
    later = replace(case, image=image, X=X, column=column, rest=split.rest)
    return replace(later, X=later.with_images([image]))


def _placed(image: Image) -> Image:
    """Give an image a geometry, which crops and resampling then keep up to date."""
    if image.geometry is not None:
        return image
    directions = -np.eye(3)[: image.pixels.ndim]  # none points to the head, which would flip it
    geometry = Geometry((0.0, 0.0, 0.0), tuple(map(tuple, directions.tolist())))
    return image.replace(spacing=image.spacing or 1.0, geometry=geometry)


def _way_back(step: Any, before: Image, after: Image) -> Array | None:
    """Return the affine matrix from a step's output to its input, if that can be known."""
    unmoved = np.eye(before.pixels.ndim + 1)
    same_grid = (before.pixels.shape, before.spacing) == (after.pixels.shape, after.spacing)
    if not tags_of(step).tracks_geometry:
        # A user's step may have turned or cut the image without saying so.
        kept_mask = before.mask is not None and np.array_equal(before.roi, after.roi)
        kept_pixels = np.array_equal(before.pixels, after.pixels, equal_nan=True)
        return unmoved if same_grid and (kept_mask or kept_pixels) else None
    if same_grid and before.geometry == after.geometry:
        return unmoved
    if before.geometry is None:
        before = _placed(before)
        after = step.transform_one(before)
    if after.geometry is None:
        return None
    return np.asarray(np.linalg.pinv(_to_patient(before)) @ _to_patient(after))


def _to_patient(image: Image) -> Array:
    assert image.geometry is not None
    assert image.spacing is not None
    steps = np.transpose(image.geometry.directions) * image.spacing
    return np.block([[steps, np.c_[list(image.geometry.origin)]], [np.zeros(steps.shape[1]), 1]])


def _same_roi(before: Image, after: Image) -> bool:
    return before.pixels.shape == after.pixels.shape and np.array_equal(before.roi, after.roi)
