"""Scorers for `cross_validate` and `GridSearchCV`.

Each can be passed as it is (``scoring=psnr_scorer``), or called with its setting first
(``scoring=psnr_scorer(data_range=255)``).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sktexture.core.inputs import as_images, case_name
from sktexture.core.parameters import check_positive
from sktexture.exceptions import ImageError, StudyError
from sktexture.image import Array
from sktexture.kernels.denoise.quality import psnr, ssim


def sensitivity_scorer(*scored: Any, pos_label: Any = None) -> Any:
    """Score a classifier by TP / (TP + FN).

    Parameters
    ----------
    *scored : estimator, X, y
        Supplied by scikit-learn. Without them a scorer for `pos_label` is returned.
    pos_label : label, optional
        The positive class; by default the last in sorted order. All others are negative.

    Returns
    -------
    float or callable
        NaN if `y` holds no positive case.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0]] * 3, ["benign", "malignant", "malignant"]
    >>> always_malignant = DummyClassifier().fit(X, y)
    >>> sensitivity_scorer(always_malignant, X, y)
    1.0
    >>> sensitivity_scorer(pos_label="benign")(always_malignant, X, y)
    0.0
    """
    return _score_or_bind(_sensitivity, scored, pos_label=pos_label)


def specificity_scorer(*scored: Any, pos_label: Any = None) -> Any:
    """Score a classifier by TN / (TN + FP).

    Parameters
    ----------
    *scored : estimator, X, y
        Supplied by scikit-learn. Without them a scorer for `pos_label` is returned.
    pos_label : label, optional
        The positive class; by default the last in sorted order. All others are negative.

    Returns
    -------
    float or callable
        NaN if `y` holds no negative case.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0]] * 3, ["benign", "malignant", "malignant"]
    >>> specificity_scorer(DummyClassifier().fit(X, y), X, y)
    0.0
    """
    return _score_or_bind(_specificity, scored, pos_label=pos_label)


def psnr_scorer(*scored: Any, data_range: float | None = None) -> Any:
    r"""Score an image step by its mean peak signal-to-noise ratio against clean images `y`.

    PSNR is :math:`10 \log_{10}(R^2 / \mathrm{MSE})` dB, over all pixels but padding.

    Parameters
    ----------
    *scored : estimator, X, y
        Supplied by scikit-learn. Without them a scorer for `data_range` is returned, whose `repr`
        records the range.
    data_range : float, optional
        :math:`R`; by default each clean image's maximum less its minimum, never its dtype's range.

    Returns
    -------
    float or callable

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture import Resampler
    >>> clean = [np.eye(8)]
    >>> noisy = [clean[0] + 0.1]
    >>> round(psnr_scorer(data_range=10)(Resampler().fit(noisy), noisy, clean), 6)
    40.0
    """
    return _score_or_bind(partial(_quality, psnr), scored, data_range=data_range)


def ssim_scorer(*scored: Any, data_range: float | None = None) -> Any:
    r"""Score an image step by its mean structural similarity to clean images `y`.

    SSIM is the mean over all pixels but padding of
    :math:`(2 \mu_x \mu_y + c_1)(2 \sigma_{xy} + c_2) /
    ((\mu_x^2 + \mu_y^2 + c_1)(\sigma_x^2 + \sigma_y^2 + c_2))` in 7 x 7 windows, with
    :math:`c_1 = (0.01 R)^2` and :math:`c_2 = (0.03 R)^2`, as in scikit-image.

    Parameters
    ----------
    *scored : estimator, X, y
        Supplied by scikit-learn. Without them a scorer for `data_range` is returned, whose `repr`
        records the range.
    data_range : float, optional
        :math:`R`; by default each clean image's maximum less its minimum, never its dtype's range.

    Returns
    -------
    float or callable

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture import Resampler
    >>> clean = [np.eye(8)]
    >>> ssim_scorer(Resampler().fit(clean), clean, clean)
    1.0
    """
    return _score_or_bind(partial(_quality, ssim), scored, data_range=data_range)


def positive_class(classes: Any, pos_label: Any) -> Any:
    """Return `pos_label`, checked, or the last class in sorted order."""
    known = np.unique(classes).tolist()
    if pos_label is not None and pos_label not in known:
        raise StudyError(f"The positive class {pos_label!r} is not one of the classes {known}.")
    return known[-1] if pos_label is None else pos_label


def _score_or_bind(score: Callable[..., float], scored: tuple[Any, ...], **setting: Any) -> Any:
    if len(scored) == 1:  # the setting, given by position
        return partial(score, **dict.fromkeys(setting, scored[0]))
    return score(*scored, **setting) if scored else partial(score, **setting)


def _sensitivity(estimator: Any, X: Any, y: Any, *, pos_label: Any) -> float:
    return _recall(estimator, X, y, pos_label, of_positives=True)


def _specificity(estimator: Any, X: Any, y: Any, *, pos_label: Any) -> float:
    return _recall(estimator, X, y, pos_label, of_positives=False)


def _recall(estimator: Any, X: Any, y: Any, pos_label: Any, of_positives: bool) -> float:
    from imblearn.metrics import sensitivity_score, specificity_score  # slow to import

    positive = positive_class(estimator.classes_, pos_label)
    truth, predicted = np.ravel(y) == positive, estimator.predict(X) == positive
    if of_positives not in truth:
        return np.nan
    return float((sensitivity_score if of_positives else specificity_score)(truth, predicted))


def _quality(
    metric: Callable[[Array, Array, float, Array], float],
    estimator: Any,
    X: Any,
    y: Any,
    *,
    data_range: float | None,
) -> float:
    if data_range is not None:
        check_positive(data_range, "data_range")
    scores = []
    pairs = zip(as_images(estimator.transform(X)), as_images(y), strict=True)
    for index, (output, clean) in enumerate(pairs):
        output, clean = output.load(), clean.load()
        if output.pixels.shape != clean.pixels.shape:
            raise ImageError(
                f"{case_name(index, output)} has shape {output.pixels.shape} but its clean image "
                f"has shape {clean.pixels.shape}. Give the clean images in the order of X."
            )
        counted = output.replace(mask=None).roi & clean.replace(mask=None).roi
        peak = data_range or float(np.ptp(clean.pixels[counted].astype(np.float64)))
        if not peak > 0:
            raise ImageError(f"clean {case_name(index, clean)} has no range. Give data_range.")
        scores.append(metric(clean.pixels, output.pixels, peak, counted))
    return float(np.mean(scores))
