"""The net benefit of acting on a model's held-out probabilities."""

from typing import Any

import numpy as np
import pandas as pd

from sktexture.evaluation.results import Performance, check_result


def decision_curve(result: Performance, thresholds: Any = None) -> pd.DataFrame:
    r"""Return the net benefit of acting on every case whose probability reaches a threshold.

    With :math:`n` held-out cases and the threshold :math:`t`, it is
    :math:`(TP - FP \, t / (1 - t)) / n`. Acting on no case has a net benefit of 0.

    Parameters
    ----------
    result : Evaluation or Performance
        Of a classifier that gives probabilities.
    thresholds : array, optional
        From 0 to below 1. By default 0.01, 0.02 and so on to 0.99.

    Returns
    -------
    DataFrame
        Per threshold, the net benefit of the ``model``, and of acting on ``all`` cases.

    See Also
    --------
    plot_decision_curve

    References
    ----------
    Vickers and Elkin, Decision curve analysis: a novel method for evaluating prediction models,
    Medical Decision Making 26 (2006) 565.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> decision_curve(result, [0.2, 0.5])["all"].round(3).tolist()
    [0.375, 0.0]
    """
    check_result(result)
    if result.calibration is None or not result.classes:
        raise ValueError("A decision curve needs a classifier that gives probabilities.")
    cuts = np.arange(1, 100) / 100 if thresholds is None else np.ravel(thresholds).astype(float)
    if not ((cuts >= 0) & (cuts < 1)).all():
        raise ValueError("thresholds must be probabilities, from 0 to below 1.")
    gains = np.where((result.tested.y == result.positive_class)[:, None], 1, -cuts / (1 - cuts))
    acted_on = result.predictions["score"].to_numpy()[:, None] >= cuts
    benefits = {"model": (gains * acted_on).mean(axis=0), "all": gains.mean(axis=0)}
    return pd.DataFrame(benefits, pd.Index(cuts, name="threshold"))
