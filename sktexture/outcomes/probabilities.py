"""How far probabilities can be taken at their word."""

from scipy import special

from sktexture.image import Array
from sktexture.kernels.statistics.calibration import logistic_intercept, logistic_slope
from sktexture.outcomes.base import BRIER, INTERCEPT, SLOPE, Measure, Measures

_SUREST = 1e-6  # a probability of 0 or 1 has no logit


def calibration_measures(happened: Array, chance: Array, known: Array | float = 1.0) -> Measures:
    """Return the Brier score and the calibration. `known` weighs the cases against censoring."""
    logits = special.logit(chance.clip(_SUREST, 1 - _SUREST))
    errors = known * (chance - happened) ** 2
    return {
        BRIER: Measure(lambda weights: weights @ errors / weights.sum(axis=1)),
        SLOPE: Measure(lambda weights: logistic_slope(happened, logits, weights * known)),
        INTERCEPT: Measure(lambda weights: logistic_intercept(happened, logits, weights * known)),
    }
