"""A signature's formula, as a table from which anyone can compute its scores."""

import numpy as np
import pandas as pd

from sktexture.base.wrappers import deciding_step
from sktexture.evaluation.results import Evaluation, check_result

INTERCEPT = "intercept"


def signature_table(result: Evaluation) -> pd.DataFrame:
    r"""Return the formula of a signature that was fitted on all cases, as in ``signature.csv``.

    The score is :math:`b + \sum_j c_j \min(\max(x_j, l_j), h_j)`, for the features as they are in
    ``features.csv``. It is the log odds of the positive class, the value, or the log hazard.

    Parameters
    ----------
    result : Evaluation
        Of `make_signature_pipeline`.

    Returns
    -------
    DataFrame
        With the columns ``feature``, ``low``, ``high`` and ``coefficient``. The strongest feature
        is first, and the row ``intercept`` last. With more than two classes each has a
        ``coefficient_<class>``, and the probabilities are the softmax of the scores. If a feature
        has gaps, ``if_empty`` is the value for them.

    See Also
    --------
    plot_nomogram, SignatureClassifier

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_signature_pipeline(2), skt.simulate_study(10, size=16))
    >>> signature_table(result).shape
    (3, 4)
    """
    terms = signature_terms(result)
    has_gaps = pd.DataFrame(result.signature_inputs).isna().any(axis=None)
    return (terms if has_gaps else terms.drop(columns="if_empty")).reset_index()


def signature_terms(result: Evaluation) -> pd.DataFrame:
    """Return the formula by feature, with all its columns."""
    check_result(result, Evaluation)
    if result.signature_inputs is None:
        raise ValueError("This needs a signature. Evaluate make_signature_pipeline().")
    step = deciding_step(result.estimator)
    chosen = step.support_
    weights, columns = np.c_[step.coef_[:, chosen], step.intercept_].T, ["coefficient"]
    if len(result.classes) > 2:
        columns = [f"coefficient_{name}" for name in result.classes]
    elif result.classes[:1] == [result.positive_class]:
        weights = 0 - weights
    table = pd.DataFrame(
        {"low": step.low_[chosen], "high": step.high_[chosen]}, list(result.signature_inputs)
    )
    table[columns], table["if_empty"] = weights[:-1], step.mean_[chosen]
    order = np.argsort(-np.abs(weights[:-1]).max(axis=1) * step.spreads_[chosen], kind="stable")
    last = pd.DataFrame(weights[-1:], [INTERCEPT], columns)
    return pd.concat([table.iloc[order], last]).rename_axis("feature")
