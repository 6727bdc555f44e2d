"""Where in an ROI a model finds its evidence."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from scipy.cluster.vq import kmeans2, vq

from sktexture.base.declaring import tags_of
from sktexture.base.extraction import Extracted
from sktexture.base.extractor import Extractor
from sktexture.base.parameters import check_count
from sktexture.base.wrappers import split_first, walk
from sktexture.exceptions import StudyError
from sktexture.execution.recording import silenced
from sktexture.features.naming import describe_columns
from sktexture.features.titles import EDGE
from sktexture.image import Array, Image
from sktexture.image.parts import box_near_roi
from sktexture.inspection.tracing import Measured, follow, joins_images
from sktexture.kernels.region import Region
from sktexture.models.case_features import CaseFeatures
from sktexture.outcomes.classes import Classes, positive_class

_FEWEST_PIXELS = 4  # in a patch, on average
_POINTS_CLUSTERED = 4000
_PIXELS_AT_ONCE = 50_000_000


def evidence_map(
    model: Any, image: Any, *, pos_label: Any = None, column: Any = None, n_patches: int = 24
) -> Image:
    r"""Show how much each part of the ROI speaks for the positive class, or for a high prediction.

    The ROI that the model measures is cut into compact patches, and each is left out in turn. The
    evidence of a patch :math:`P` is :math:`s(R) - s(R \setminus P)`, for the score :math:`s` of an
    ROI :math:`R`, less the mean of that over the patches. So the map compares the parts of one ROI.
    No pixel is changed, so no false texture arises. Size and shape keep the whole outline, so the
    map says nothing of them.

    The score is the log-odds of a logistic regression, and otherwise the model's probability,
    decision function, predicted value or risk.

    Parameters
    ----------
    model : fitted estimator
        Any pipeline from images to predictions, such as `Evaluation.estimator`.
    image : Image, array or path, or one row of a frame
        A model of several images or of clinical columns needs a row, such as ``study.X.iloc[0]``.
    pos_label : label, optional
        The positive class; by default the same as in `evaluate`.
    column : str, optional
        Which of a row's images to map; by default the first.
    n_patches : int, default=24
        A very small ROI gets fewer.

    Returns
    -------
    Image
        On the grid of the input. Its mask is the ROI that the model measured, and outside that it
        is 0. Negative values speak against the class.

    See Also
    --------
    plot_evidence : Draws it over the image.

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=32)
    >>> model = skt.make_texture_pipeline().fit(study.images, study.target)
    >>> evidence_map(model, study.images[0]).pixels.shape
    (32, 32)
    """
    check_count(n_patches, "n_patches", 2)
    return map_of(follow(model, image, column), explained_class(model, pos_label), n_patches)


def explained_class(model: Any, pos_label: Any) -> Any:
    """Return the class that a map is for, or None if the model predicts no classes."""
    if hasattr(model, "classes_"):
        return positive_class(model.classes_, pos_label)
    if pos_label is not None:
        raise StudyError("pos_label needs a fitted classifier. Fit the model, or leave it out.")
    return None


def map_of(case: Measured, label: Any, n_patches: int = 24) -> Image:
    """Return the evidence map of a case that has passed its model's image steps."""
    case = _cropped(case)
    points = _roi_points(case.image)
    sizes = np.array(case.image.spacing or 1.0)
    centres = _centres(points * sizes, n_patches)
    patch = vq(points * sizes, centres)[0]
    evidence = _falls(case, [points[patch == k] for k in range(len(centres))], label)
    evidence -= evidence.mean()  # any hole moves the features that follow the number of pixels

    places, at = _on_given_grid(case)
    pixels = np.zeros(case.given.pixels.shape, np.float32)
    mask = np.zeros(pixels.shape, bool)
    pixels[tuple(places.T)], mask[tuple(places.T)] = evidence[vq(at * sizes, centres)[0]], True
    return case.given.blank().replace(pixels=pixels, mask=mask)


def _cropped(case: Measured) -> Measured:
    """Keep only what the extractors read, so that the cost follows the ROI and not the scan."""
    split = split_first(case.rest)
    if split is None or not isinstance(split.first, Extractor | CaseFeatures):
        return case
    parts = [part for part, _ in walk(split.first) if isinstance(part, Extractor)]
    if not all(tags_of(part).keeps_to_reach for part in parts) or joins_images(split.first, case.X):
        return case
    image = case.image
    box = box_near_roi(image, split.first.reach(image))
    shift = np.eye(len(box) + 1)
    shift[:-1, -1] = [side.start or 0 for side in box]
    return replace(case, image=image.crop(box), to_given=case.to_given @ shift)


def _roi_points(image: Image) -> Array:
    region = Region(image)
    return np.argwhere(region.inside) + np.array([side.start for side in region.box])


def _centres(points: Array, n_patches: int) -> Array:
    """Spread centres evenly over the ROI, by k-means. A pixel belongs to the nearest."""
    count = min(n_patches, max(len(points) // _FEWEST_PIXELS, 1))
    rng = np.random.default_rng(0)
    sample = rng.choice(points, min(len(points), max(_POINTS_CLUSTERED, count)), replace=False)
    with silenced():  # of a centre that is left without pixels, and dropped here
        centres, nearest = kmeans2(sample, sample[:count], iter=30, minit="matrix")
    return np.asarray(centres[np.unique(nearest)])


def _falls(case: Measured, patches: list[Array], label: Any) -> Array:
    """Return how far the score falls without each patch."""
    X = case.with_images([case.image])
    whole = Extracted(X, case.rest).onward()
    full = _score(whole.rest, whole.table, label)
    if len(patches) == 1:
        return np.zeros(1)
    minds_masks = any(getattr(part, "minds_masks", False) for part, _ in walk(case.rest))
    as_padding = minds_masks and case.image.mask is None
    scores, at_once = [], max(_PIXELS_AT_ONCE // case.image.pixels.size, 1)
    with silenced():  # the case's own were raised above
        for start in range(0, len(patches), at_once):
            batch = patches[start : start + at_once]
            X = case.with_images([_without(case.image, patch, as_padding) for patch in batch])
            table, rest, _ = Extracted(X, case.rest).onward()
            scores.append(_score(rest, _with_whole_outline(table, whole), label))
    return np.asarray(full - np.concatenate(scores))


def _without(image: Image, points: Array, as_padding: bool) -> Image:
    roi = image.roi
    left = roi.copy()
    left[tuple(points.T)] = False
    if as_padding:
        return image.replace(padding=~left)
    return image.replace(mask=left, outline=roi if image.outline is None else image.outline)


def _with_whole_outline(table: Any, whole: Extracted) -> Any:
    """Put back the whole ROI's size, shape and edge, and any feature that a hole made undefined."""
    if (names := whole.names) is None:
        return table
    described = describe_columns(whole.steps, names).loc[names]
    held = (described["outline"] | (described["family"] == EDGE)).to_numpy()
    restored = held | np.asarray(pd.isna(table))
    if isinstance(table, pd.DataFrame):
        return table.mask(restored, whole.table.iloc[[0] * len(table)].set_axis(table.index))
    return np.where(restored, whole.table, table)


def _score(model: Any, X: Any, label: Any) -> Array:
    if label is None:
        return np.ravel(model.predict(X)).astype(np.float64)
    classes = np.asarray(model.classes_).tolist()
    scores, place = Classes(classes, label).scores(model, X), classes.index(label)
    if not (hasattr(model, "predict_proba") and hasattr(model, "decision_function")):
        return scores[:, place]
    # A sure case's probability hardly moves, while its log-odds do.
    raw = np.asarray(model.decision_function(X))
    if raw.ndim == 1:
        return raw if place else -raw
    if raw.shape == scores.shape and np.allclose(special.softmax(raw, axis=1), scores):
        return np.asarray(raw[:, place] - special.logsumexp(np.delete(raw, place, 1), axis=1))
    return scores[:, place]


def _on_given_grid(case: Measured) -> tuple[Array, Array]:
    """Return the input's pixels that were measured, and where each lies in the measured image."""
    steps, origin = case.to_given[:-1, :-1], case.to_given[:-1, -1]
    if case.is_given_roi:
        places = _roi_points(case.given)
        return places, (places - origin) @ np.linalg.pinv(steps).T
    ends = [(side.start - 0.5, side.stop - 0.5) for side in Region(case.image).box]
    corners = np.array(list(itertools.product(*ends))) @ steps.T + origin
    low = np.ceil(corners.min(axis=0) - 1e-6).astype(int).clip(0)
    high = np.minimum(np.floor(corners.max(axis=0) + 1e-6).astype(int) + 1, case.given.pixels.shape)
    places = np.argwhere(np.ones(high - low, bool)) + low
    at = (places - origin) @ np.linalg.pinv(steps).T
    nearest = np.rint(at).astype(int).clip(0, np.array(case.image.pixels.shape) - 1)
    measured = case.image.roi[tuple(nearest.T)]
    return places[measured], at[measured]
