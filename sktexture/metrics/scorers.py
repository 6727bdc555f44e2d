"""Scorers for `cross_validate`, the searches and `TunedThresholdClassifierCV`.

Each can be passed as it is (``scoring=psnr_scorer``), or called with its setting first
(``scoring=psnr_scorer(data_range=255)``).
"""

import copy
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.metrics import make_scorer

from sktexture.base.inputs import as_images
from sktexture.base.parameters import check_positive
from sktexture.exceptions import ImageError
from sktexture.image import Array
from sktexture.image.loaded import case_name
from sktexture.kernels.denoise.quality import psnr, ssim
from sktexture.outcomes.classes import positive_class


class Scorer:
    """A scorer of scikit-learn's own, whose one setting can also be given by calling it."""

    setting: ClassVar[str]

    def __init__(self, name: str, metric: Callable[..., float], value: Any = None) -> None:
        self.__name__, self._metric, self._value = name, metric, value
        self._scorer = make_scorer(metric, **({} if value is None else {self.setting: value}))

    def __call__(self, *scored: Any, **options: Any) -> Any:
        """Score an estimator on X and y or, given the setting alone, return a scorer with it."""
        value = options.pop(self.setting, scored[0] if len(scored) == 1 else self._value)
        if len(scored) > 1:
            return self._evaluate(value, *scored, **options)
        return type(self)(self.__name__, self._metric, value, **options)

    def _evaluate(self, value: Any, estimator: Any, X: Any, y: Any, **options: Any) -> float:
        raise NotImplementedError

    def set_score_request(self, **requests: Any) -> Self:
        """Return a scorer that asks for metadata, such as ``sample_weight=True``."""
        requesting = copy.deepcopy(self)  # this one is shared by all who import it
        requesting._scorer.set_score_request(**requests)
        return requesting

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_scorer" not in vars(self):
            raise AttributeError(name)
        return getattr(self._scorer, name)

    def __repr__(self) -> str:
        return f"{self.__name__}({self.setting}={self._value!r})"


class _Rate(Scorer):
    setting = "pos_label"

    def _evaluate(self, value: Any, estimator: Any, X: Any, y: Any, **options: Any) -> float:
        # A test fold may lack a class, so the positive one is found among the estimator's.
        positive = positive_class(estimator.classes_, value)
        return self._metric(y, estimator.predict(X), pos_label=positive, **options)


class _Sensitivity(_Rate):
    """Score a classifier by TP / (TP + FN), or NaN if there is no positive case.

    Parameters
    ----------
    pos_label : label, optional
        The positive class; by default the one that `evaluate` would take. All others are negative.

    See Also
    --------
    specificity_scorer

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


class _Specificity(_Rate):
    """Score a classifier by TN / (TN + FP), or NaN if there is no negative case.

    Parameters
    ----------
    pos_label : label, optional
        The positive class; by default the one that `evaluate` would take. All others are negative.

    See Also
    --------
    sensitivity_scorer

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0]] * 3, ["benign", "malignant", "malignant"]
    >>> specificity_scorer(DummyClassifier().fit(X, y), X, y)
    0.0
    """


class _Quality(Scorer):
    setting = "data_range"

    def _evaluate(self, value: Any, estimator: Any, X: Any, y: Any, **options: Any) -> float:
        return self._metric(y, estimator.transform(X), data_range=value, **options)


class _PSNR(_Quality):
    r"""Score an image step by its mean peak signal-to-noise ratio against clean images `y`.

    PSNR is :math:`10 \log_{10}(R^2 / \mathrm{MSE})` dB, over all pixels but padding.

    Parameters
    ----------
    data_range : float, optional
        :math:`R`; by default each clean image's maximum less its minimum, never its dtype's range.

    See Also
    --------
    ssim_scorer

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture import Resampler
    >>> clean = [np.eye(8)]
    >>> noisy = [clean[0] + 0.1]
    >>> round(psnr_scorer(data_range=10)(Resampler().fit(noisy), noisy, clean), 6)
    40.0
    """


class _SSIM(_Quality):
    r"""Score an image step by its mean structural similarity to clean images `y`.

    SSIM is the mean over all pixels but padding of
    :math:`(2 \mu_x \mu_y + c_1)(2 \sigma_{xy} + c_2) /
    ((\mu_x^2 + \mu_y^2 + c_1)(\sigma_x^2 + \sigma_y^2 + c_2))` in 7 x 7 windows, with
    :math:`c_1 = (0.01 R)^2` and :math:`c_2 = (0.03 R)^2`, as in scikit-image.

    Parameters
    ----------
    data_range : float, optional
        :math:`R`; by default each clean image's maximum less its minimum, never its dtype's range.

    See Also
    --------
    psnr_scorer

    References
    ----------
    Wang, Bovik, Sheikh and Simoncelli, Image quality assessment: from error visibility to
    structural similarity, IEEE Transactions on Image Processing 13 (2004) 600.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture import Resampler
    >>> clean = [np.eye(8)]
    >>> ssim_scorer(Resampler().fit(clean), clean, clean)
    1.0
    """


def _sensitivity(y: Any, predicted: Any, pos_label: Any = None, sample_weight: Any = None) -> float:
    return _share_right(y, predicted, pos_label, sample_weight, of_positives=True)


def _specificity(y: Any, predicted: Any, pos_label: Any = None, sample_weight: Any = None) -> float:
    return _share_right(y, predicted, pos_label, sample_weight, of_positives=False)


def _share_right(y: Any, predicted: Any, positive: Any, weights: Any, of_positives: bool) -> float:
    y, predicted = np.ravel(y), np.ravel(predicted)
    positive = positive_class(np.concatenate([y, predicted])) if positive is None else positive
    counted = ((y == positive) == of_positives) * (1 if weights is None else np.ravel(weights))
    right = (predicted == positive) == of_positives
    return float(np.average(right, weights=counted)) if counted.any() else np.nan


def _psnr(
    y: Any, outputs: Any, data_range: float | None = None, sample_weight: Any = None
) -> float:
    return float(np.average(_each(psnr, y, outputs, data_range), weights=sample_weight))


def _ssim(
    y: Any, outputs: Any, data_range: float | None = None, sample_weight: Any = None
) -> float:
    return float(np.average(_each(ssim, y, outputs, data_range), weights=sample_weight))


def _each(
    metric: Callable[[Array, Array, float, Array], float],
    y: Any,
    outputs: Any,
    data_range: float | None,
) -> list[float]:
    if data_range is not None:
        check_positive(data_range, "data_range")
    scores = []
    for index, (output, clean) in enumerate(zip(as_images(outputs), as_images(y), strict=True)):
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
        turn = output.to_slices_first
        scores.append(metric(turn(clean.pixels), turn(output.pixels), peak, turn(counted)))
    return scores


sensitivity_scorer = _Sensitivity("sensitivity_scorer", _sensitivity)
specificity_scorer = _Specificity("specificity_scorer", _specificity)
psnr_scorer = _PSNR("psnr_scorer", _psnr)
ssim_scorer = _SSIM("ssim_scorer", _ssim)
