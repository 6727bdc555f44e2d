"""The figures that a paper gives beside the main metrics, from the same held-out predictions."""

import pandas as pd

from sktexture.evaluation.results import Performance, check_result
from sktexture.outcomes.base import Measures


def further_metrics(result: Performance, *, specificity: float = 0.9) -> pd.DataFrame:
    r"""Return the predictive values, the sensitivity at a fixed specificity, and the calibration.

    All are of the positive class against the rest, on held-out cases. The intervals are made as
    those of ``result.metrics`` are.

    ``ppv``, ``npv``
        The share of positive, and of negative, predictions that are right. They hold only where
        the class is as common as in the study.
    ``sensitivity_at_specificity``
        Within each fold, :math:`k / (n + 1)` of new negative cases are taken to lie above the
        :math:`k`-th highest of :math:`n`, which is unbiased at chance. With too few negative cases,
        a binormal ROC curve leads on from the highest.
    ``brier``
        The mean of :math:`(p - y)^2`, if the model gives probabilities :math:`p`.
    ``calibration_slope``
        The slope of a logistic regression of :math:`y` on the logit of :math:`p`. Below 1 the
        probabilities are too extreme. It is NaN if they separate the classes. For a value, it is
        the least-squares slope of observed on predicted.
    ``calibration_intercept``
        The intercept of that regression with the slope held at 1. Above 0 the predictions are too
        low on the whole.

    A value has the last two rows. Survival with a horizon has the last three, for the event by that
    time, in which cases are weighted by the inverse of their chance of staying in follow-up.

    Parameters
    ----------
    result : Evaluation or Performance
    specificity : float, default=0.9

    Returns
    -------
    DataFrame
        With the columns ``estimate``, ``low`` and ``high`` (95%).

    See Also
    --------
    decision_curve, metrics_by_group

    References
    ----------
    Brier, Verification of forecasts expressed in terms of probability, Monthly Weather Review 78
    (1950) 1.

    Graf et al., Assessment and comparison of prognostic classification schemes for survival data,
    Statistics in Medicine 18 (1999) 2529.

    Van Calster et al., Calibration: the Achilles heel of predictive analytics, BMC Medicine 17
    (2019) 230.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> further_metrics(result).index.tolist()[:4]
    ['ppv', 'npv', 'sensitivity_at_specificity', 'brier']
    """
    check_result(result)
    if not 0 < specificity < 1:
        raise ValueError(f"specificity must lie between 0 and 1, not {specificity!r}.")
    return result.sample.table(further_measures(result, specificity))


def further_measures(result: Performance, specificity: float) -> Measures:
    """Return the same before their intervals are worked out, by metric."""
    units, is_probability = result.cohort.units[result.rows], result.calibration is not None
    return result.outcome.further(result.tested, units, is_probability, specificity)
