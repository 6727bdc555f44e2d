"""How far apart the held-out groups of high and low risk are."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from sktexture.evaluation.results import Performance, first_repeat
from sktexture.kernels.statistics.risk_sets import RiskSets
from sktexture.metrics.intervals import INTERVAL, Jackknifed, Sample
from sktexture.outcomes.base import Metric
from sktexture.outcomes.survival import survival_target

_LOG_RATIO = Metric("log_ratio", "Log hazard ratio", -np.inf, np.inf)


def hazard_ratio(result: Performance) -> pd.Series:
    """Return the hazard of the held-out high-risk group over that of the low-risk group.

    It is from Cox's model of the group alone, with Breslow's rule for ties.

    Parameters
    ----------
    result : Evaluation or Performance
        Of survival. Of repeated folds, the first repeat counts.

    Returns
    -------
    Series
        ``estimate``, ``low``, ``high`` (95%) and ``pvalue``, which count patients and allow for
        cross-validation. ``logrank_pvalue`` is the plain log-rank test, which does neither, and so
        is too small unless the cases are an external set with one per patient. The first four are
        NaN if a group has no event.

    See Also
    --------
    plot_kaplan_meier : The groups' curves.

    References
    ----------
    Simon et al., Using cross-validation to evaluate predictive accuracy of survival risk
    classifiers based on high-dimensional data, Briefings in Bioinformatics 12 (2011) 203.

    Examples
    --------
    >>> import sktexture as skt
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> y = np.rec.fromarrays([X[:, 1] < 1, np.exp(X[:, 0] + X[:, 1])], names="event,time")
    >>> result = skt.evaluate(skt.make_table_pipeline("survival"), X[:, ::2], y)
    >>> bool(hazard_ratio(result)["estimate"] > 1)
    True
    """
    cases = first_repeat(result, "risk_group", "survival")
    y, is_high = (
        survival_target(cases["event"], cases["time"]),
        cases["risk_group"].to_numpy() == "high",
    )
    found = pd.Series(np.nan, [*INTERVAL, "pvalue", "logrank_pvalue"])
    if is_high.all() or not is_high.any():
        return found
    units = result.cohort.units[result.rows[cases.index]]
    sample = Sample.of(result.outcome, y, units, result.is_cross_validated)
    log_ratio = sample.jackknife(partial(RiskSets(y).log_hazard_ratio, is_high))
    if np.isfinite(log_ratio.estimate):
        found.update(sample.difference(_LOG_RATIO, log_ratio, Jackknifed(0.0, np.zeros(1))))
        found[INTERVAL] = np.exp(found[INTERVAL])
    groups = (y[is_high], y[~is_high])
    with np.errstate(all="ignore"):
        found["logrank_pvalue"] = stats.logrank(
            *(stats.CensoredData.right_censored(one["time"], ~one["event"]) for one in groups)
        ).pvalue
    return found
