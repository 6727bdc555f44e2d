"""The default model for a table of features."""

from sklearn.pipeline import Pipeline

from sktexture.models.cox import RidgeCox
from sktexture.models.logistic import EvenLogisticRegression
from sktexture.models.ridge import TunedRidge
from sktexture.outcomes.choosing import model_for
from sktexture.tabular.normal_scores import NormalScores
from sktexture.tabular.weighting import EvidenceWeighter


def make_table_pipeline(outcome: str = "classes") -> Pipeline:
    """Build the default model for a table of features, which may have gaps and categories.

    Features become normal scores, and are weighted by their evidence for a ridge logistic
    regression. Nothing is searched. The probabilities match the prevalence, and the threshold
    favours neither class. For survival the last step is a ridge Cox model. For a value it is a
    ridge regression, which does the weighting itself and chooses its penalty in inner folds.

    Parameters
    ----------
    outcome : "classes", "value" or "survival", default="classes"

    Returns
    -------
    Pipeline

    See Also
    --------
    NormalScores, EvidenceWeighter, EvenLogisticRegression, TunedRidge, RidgeCox : The steps.

    Examples
    --------
    >>> list(make_table_pipeline().named_steps)
    ['rank', 'weigh', 'logistic']
    """
    rank = ("rank", NormalScores().set_output(transform="pandas"))
    weigh = ("weigh", EvidenceWeighter(outcome=outcome))
    return model_for(
        outcome,
        Pipeline([rank, weigh, ("logistic", EvenLogisticRegression(C=15, max_iter=2000))]),
        Pipeline([rank, ("ridge", TunedRidge(weigh=True))]),
        Pipeline([rank, weigh, ("cox", RidgeCox())]),
    )
