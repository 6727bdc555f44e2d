"""A signature as scales of points, which are added up by hand."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from sktexture.base.columns import CLINICAL_PREFIX
from sktexture.base.wrappers import deciding_step, stages
from sktexture.evaluation.formula import INTERCEPT, signature_terms
from sktexture.evaluation.results import Evaluation
from sktexture.image import Array
from sktexture.models.case_features import CaseFeatures
from sktexture.tabular.columns import ColumnEncoder

_CHANCES = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99])
_POINTS_PER_TICK = 14


class Scale(NamedTuple):
    """A row of the nomogram: its marks, and the points at which they stand."""

    title: str
    labels: list[str]
    points: Array
    is_categorical: bool = False


class Nomogram(NamedTuple):
    """The features' scales, the most points that they can give, and what a total means."""

    features: list[Scale]
    most: float
    outcome: Scale


def make_nomogram(result: Evaluation) -> Nomogram:
    """Give the longest scale 100 points, and each scale's most favourable end none."""
    terms = signature_terms(result)
    if "coefficient" not in terms:
        raise ValueError(
            "A nomogram shows one score, so it needs two classes. See signature_table."
        )
    scales = list(_scales(terms.drop(index=INTERCEPT), clinical_encoder(result.estimator)))
    unit = max((np.ptp(scale.points) for scale in scales), default=0) / 100 or 1.0
    least = terms["coefficient"][INTERCEPT] + sum(scale.points.min() for scale in scales)
    scales = [one._replace(points=(one.points - one.points.min()) / unit) for one in scales]
    most = sum(scale.points.max() for scale in scales)
    title, marks, score_of = _meaning(result, least, least + most * unit)
    points = (score_of(marks) - least) / unit
    shown = (points >= 0) & (points <= most)
    return Nomogram(scales, most, Scale(title, _written(marks[shown]), points[shown]))


def clinical_encoder(model: Any) -> ColumnEncoder | None:
    """Return what a fitted model learned of the clinical columns' units and categories."""
    return next((step.encoder_ for step in stages(model) if isinstance(step, CaseFeatures)), None)


def _scales(terms: pd.DataFrame, encoder: ColumnEncoder | None) -> Iterator[Scale]:
    """Yield each scale with its part of the score. Clinical columns get their own units back."""
    numbers, categories = (encoder.numbers_, encoder.categories_) if encoder else ({}, {})
    longest = (terms["coefficient"].abs() * (terms["high"] - terms["low"])).max() or 1.0
    marks: dict[str, dict[str, str]] = {
        column: {f"{CLINICAL_PREFIX}{column}={word}": word for word in words}
        for column, words in categories.items()
    }
    gaps = {
        f"{CLINICAL_PREFIX}{column} missing": column for column in getattr(encoder, "gaps_", ())
    }
    for name, column in gaps.items():
        if column in marks:
            marks[column][name] = "empty"
        else:
            filled = f" (then take {numbers[column][0]:.3g})" if column in numbers else ""
            marks[f"{column} is empty{filled}"] = {"": "no", name: "yes"}
    marked = {name for of_column in marks.values() for name in of_column}
    for name, term in terms[~terms.index.isin(marked)].iterrows():
        column = name.removeprefix(CLINICAL_PREFIX)
        _, mean, spread = numbers.get(column if column != name else "", (0, 0, 1))
        low, high = mean + spread * term["low"], mean + spread * term["high"]
        length = abs(term["coefficient"]) * (term["high"] - term["low"]) / longest
        inner = _locator(
            max(int(100 * length / _POINTS_PER_TICK), 1), steps=[1, 2, 5, 10]
        ).tick_values(low, high)
        values = np.r_[low, inner[(inner > low) & (inner < high)], high]
        yield Scale(column, _written(values), term["coefficient"] * (values - mean) / spread)
    for title, of_column in marks.items():
        parts = terms["coefficient"].reindex(list(of_column))
        if parts.notna().any():
            yield Scale(title, list(of_column.values()), parts.fillna(0).to_numpy(), True)


def _meaning(
    result: Evaluation, least: float, most: float
) -> tuple[str, Array, Callable[[Array], Array]]:
    """Return the last scale's title and marks, and the score that each mark stands for."""
    step = deciding_step(result.estimator)
    chances = np.union1d(_CHANCES, np.arange(1, 20) / 20) if most - least < 3 else _CHANCES
    if result.classes:
        return f"Probability of {result.positive_class}", chances, special.logit
    if (baseline := getattr(step, "log_baseline_", None)) is not None:
        title = f"Chance of no event by {step.horizon:g}"
        return title, chances, lambda chance: np.log(-np.log(chance)) - baseline
    if (median := getattr(step, "median_risk_", None)) is not None:
        ratios = np.array([0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20])
        return "Hazard ratio to the median", ratios, lambda ratio: np.log(ratio) + median
    title = f"Predicted {next(iter(result.target_columns), 'value')}"
    return title, np.asarray(_locator(8).tick_values(least, most)), np.asarray


def _written(values: Array) -> list[str]:
    """Write numbers to about a thousandth of their range."""
    places = 2 - int(np.floor(np.log10(np.ptp(values) or 1))) if len(values) else 0
    return [f"{round(value, places):z.10g}" for value in values.tolist()]


def _locator(*arguments: Any, **options: Any) -> Any:
    from matplotlib.ticker import MaxNLocator  # slow to import

    return MaxNLocator(*arguments, **options)
