"""What `evaluate` and `compare` return."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sktexture.image import Array, Image


@dataclass(repr=False, eq=False, kw_only=True)
class Performance:
    """How well one model predicted one set of cases.

    Attributes
    ----------
    metrics : DataFrame
        Rows ``auc``, ``accuracy``, ``balanced_accuracy``, ``sensitivity`` and ``specificity``;
        columns ``estimate``, ``low`` and ``high`` (95%). With more than two classes the AUC is the
        mean of one against the rest, and the last two are the positive class's against the rest.
    predictions : DataFrame
        Per case, in the order of X: ``id``, ``patient``, ``fold``, ``label``, ``predicted``, the
        positive class's ``score`` and, with more than two classes, a ``score_<class>`` for each.
    classes : list
    positive_class : label
    confusion_matrix : DataFrame
        True classes in rows, predicted classes in columns.
    calibration : DataFrame or None
        The mean ``predicted`` probability and ``observed`` share of the positive class, in bins of
        equal size. None if the model gives no probabilities.
    baseline : Performance or None
        That of logistic regression on the ROI's size and mean, on the same folds.
    baseline_difference : Series or None
        The AUC less the baseline's: ``estimate``, ``low`` and ``high``.
    beats_baseline : bool or None
        Whether that interval lies above 0, and the AUC's own above 0.5.

    Examples
    --------
    >>> from sktexture import evaluate, make_texture_pipeline, simulate_study
    >>> study = simulate_study(10, size=16)
    >>> result = evaluate(make_texture_pipeline(), study.images, study.target, study.groups)
    >>> result.baseline.confusion_matrix.shape
    (2, 2)
    """

    metrics: pd.DataFrame
    predictions: pd.DataFrame
    classes: list[Any]
    positive_class: Any
    confusion_matrix: pd.DataFrame
    calibration: pd.DataFrame | None
    scores: Array
    resampled_auc: Array
    baseline: "Performance | None" = None
    baseline_difference: pd.Series | None = None

    @property
    def beats_baseline(self) -> bool | None:
        """Whether the AUC is clearly above the baseline's."""
        difference = self.baseline_difference
        if difference is None:
            return None
        # A baseline can fall below chance by bad luck, and beating that shows nothing.
        return bool(difference["low"] > 0 and self.metrics.low["auc"] > 0.5)

    @property
    def verdict(self) -> str:
        """One sentence on the comparison with the baseline."""
        difference = self.baseline_difference
        if difference is None or self.baseline is None:
            return "No baseline was run."
        finding = "is not shown to beat"
        if self.beats_baseline or difference["high"] < 0:
            finding = "beats" if self.beats_baseline else "does worse than"
        return (
            f"The model {finding} ROI size and mean intensity alone (AUC "
            f"{self.baseline.metrics.estimate['auc']:.2f}): the difference is "
            f"{format_interval(difference, '+.3f')}."
        )

    def __repr__(self) -> str:
        return f"Positive class: {self.positive_class!r}\n{self.metrics.round(3)}\n{self.verdict}"


@dataclass(repr=False, eq=False, kw_only=True)
class Evaluation(Performance):
    """The cross-validated `Performance` of a model, and what else `evaluate` found.

    Attributes
    ----------
    name : str
    estimator : estimator
        The model fitted on all cases, with a search if there was a grid.
    best_params : list of dict
        The parameters that the search chose in each fold. Empty without a grid.
    selection_frequency : Series or None
        The share of folds in which each feature was selected. None without a selector.
    features : DataFrame or None
        The features that `estimator` extracts from each case.
    external : Performance or None
        That of `estimator` on the external test set.
    permutation_pvalue : float or None
    permutation_aucs : array or None
    duplicates : list of list
        The ids of identical images under different patients. They were kept in one fold.
    notes : list of str
        Each kind of warning that arose.
    settings : dict
        The folds, seed and grid.

    Examples
    --------
    >>> from sktexture import evaluate, make_texture_pipeline, simulate_study
    >>> study = simulate_study(10, size=16)
    >>> result = evaluate(make_texture_pipeline(), study.images, study.target, study.groups)
    >>> result.positive_class, result.estimator.predict(study.images).shape
    ('grainy', (20,))
    """

    name: str
    estimator: Any
    best_params: list[dict[str, Any]]
    selection_frequency: pd.Series | None
    duplicates: list[list[Any]]
    notes: list[str]
    settings: dict[str, Any]
    features: pd.DataFrame | None
    images: list[Image] | None
    external: Performance | None = None
    permutation_pvalue: float | None = None
    permutation_aucs: Array | None = None


@dataclass(repr=False, eq=False)
class Comparison:
    """Several models, evaluated on the same folds.

    Attributes
    ----------
    results : dict of str to Evaluation
        Also reached as ``comparison[name]``.
    differences : DataFrame
        For each pair of models, the first's AUC less the second's: ``estimate``, ``low``, ``high``.
    metrics : DataFrame
        All models' metrics, indexed by model and metric.

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=16)
    >>> models = {r: skt.make_texture_pipeline(intensity_range=r) for r in ("fit", "roi")}
    >>> skt.compare(models, study.images, study.target, study.groups).differences.index.tolist()
    [('fit', 'roi')]
    """

    results: dict[str, Evaluation]
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def metrics(self) -> pd.DataFrame:
        """All models' metrics."""
        tables = {name: result.metrics for name, result in self.results.items()}
        return pd.concat(tables, names=["model", "metric"])

    def __getitem__(self, name: str) -> Evaluation:
        return self.results[name]

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{result}" for name, result in self.results.items())


def as_comparison(result: Evaluation | Comparison) -> Comparison:
    """Let code for several models serve one."""
    return result if isinstance(result, Comparison) else Comparison({result.name: result})


def format_interval(row: Any, form: str = ".2f") -> str:
    """Write an estimate with its interval."""
    return f"{row['estimate']:{form}} (95% interval {row['low']:{form}} to {row['high']:{form}})"
