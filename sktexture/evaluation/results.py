"""What `evaluate` and `compare` return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd

from sktexture.base.parameters import check_kind
from sktexture.evaluation.cohort import Cohort
from sktexture.evaluation.verdict import NO_PIXEL_SIZE, Control, against_controls, confounds
from sktexture.image import Array, Image
from sktexture.inspection.importance import Importance
from sktexture.outcomes.base import Outcome, Tested
from sktexture.schema import Schema


@dataclass(repr=False, eq=False, kw_only=True)
class Performance:
    """How well one model predicted one set of cases.

    Attributes
    ----------
    metrics : DataFrame
        Rows ``auc``, ``accuracy``, ``balanced_accuracy``, ``sensitivity`` and ``specificity``;
        columns ``estimate``, ``low`` and ``high`` (95%). With more than two classes the AUC is the
        mean of one against the rest, and the last two are the positive class's against the rest.
        A value has ``r2``, ``mae``, ``rmse`` and ``spearman``, and survival has ``c_index``. The
        first row is the main metric, which stands for the AUC in all that follows.
    predictions : DataFrame
        Per case, in the order of X: ``id``, ``patient``, ``fold``, ``label``, ``predicted``, the
        positive class's ``score`` and, with more than two classes, a ``score_<class>`` for each.
        Sites add ``site``, and repeats add ``repeat`` and the cases again. Compare scores only
        within a fold. After ``fold``, a value has ``value``, ``predicted`` and the same as
        ``score``; survival has ``time``, ``event``, the risk as ``score``, and ``risk_group``.
    classes : list
    positive_class : label
    target_columns : list of str
        Those of the `Study`, if it gave the outcome.
    confusion_matrix : DataFrame
        True classes in rows, predicted classes in columns.
    calibration : DataFrame or None
        The mean ``predicted`` probability and ``observed`` share of the positive class, in bins of
        equal size. None if the model gives no probabilities.
    roc : DataFrame
        The mean of the folds' ROC curves for the positive class.
    controls : dict of str to Performance
        Models without texture, on the same folds: "size and mean", "outline", "acquisition",
        "clinical" and "all controls together", as far as the study has such data.
    baseline : Performance or None
        The strongest control, whose name is `baseline_name`.
    control_differences : dict of str to Series
        What the model adds to each control's AUC: ``estimate``, ``low`` and ``high``.
    baseline_difference : Series or None
        The AUC less the baseline's: ``estimate``, ``low`` and ``high``.
    beats_baseline : bool or None
        Whether that interval lies above 0, and the model `beats_chance`.
    beats_chance : bool
        Whether the AUC's interval lies above chance, and any permutation test agrees.
    verdict : str
        The comparison with the controls, and what they reveal, in plain words.

    See Also
    --------
    Evaluation : What `evaluate` returns, which adds the fitted model.
    further_metrics, metrics_by_site : More figures from the same predictions.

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
    is_cross_validated: bool  # or else scored by one model, fitted on other cases
    seed: int
    outcome: Outcome
    cohort: Cohort
    tested: Tested
    resampled: Array  # the main metric, then its value in each resample of the patients
    rows: Array  # the row in X of each prediction
    people: Array  # the number of each case's patient, with what DICOM headers add
    patients_known: bool
    images: list[Image | None] | None
    classes: list[Any] = field(default_factory=list)
    positive_class: Any = None
    target_columns: list[str] = field(default_factory=list)
    confusion_matrix: pd.DataFrame | None = None
    calibration: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None
    controls: "dict[str, Performance]" = field(default_factory=dict)
    baseline_name: str | None = None
    control_differences: dict[str, pd.Series] = field(default_factory=dict)

    @property
    def main(self) -> pd.Series:
        """The main metric, such as the AUC: ``estimate``, ``low`` and ``high``."""
        return self.metrics.loc[self.outcome.main.key]

    @property
    def baseline(self) -> "Performance | None":
        """The strongest control."""
        return None if self.baseline_name is None else self.controls[self.baseline_name]

    @property
    def baseline_difference(self) -> pd.Series | None:
        """The main metric less the strongest control's."""
        return None if self.baseline_name is None else self.control_differences[self.baseline_name]

    @property
    def beats_chance(self) -> bool:
        """Whether the main metric's interval lies above chance."""
        return bool(self.main["low"] > self.outcome.chance)

    @property
    def beats_baseline(self) -> bool | None:
        """Whether the model is clearly above the strongest control."""
        difference = self.baseline_difference
        if difference is None:
            return None
        # A control can fall below chance by bad luck, and beating that shows nothing.
        return bool(difference["low"] > 0 and self.beats_chance)

    @property
    def verdict(self) -> str:
        """The comparison with the controls, and what they reveal, in plain words."""
        return " ".join(self.findings)

    @property
    def findings(self) -> list[str]:
        """The sentences of the verdict. The first is the comparison with the controls."""
        controls = {
            name: Control(control.main, self.control_differences[name], control.beats_chance)
            for name, control in self.controls.items()
        }
        shown = self.outcome, controls, self.baseline_name
        lacks_sizes = {bool(survey.summary.spacing) for survey in self.cohort.all_surveys} == {
            False
        }
        unseen = [NO_PIXEL_SIZE] if self.beats_baseline and lacks_sizes else []
        return [against_controls(*shown, self.beats_baseline), *confounds(*shown), *unseen]

    def __repr__(self) -> str:
        positive = [f"Positive class: {self.positive_class!r}"] if self.classes else []
        return "\n".join([*positive, str(self.metrics.round(3)), self.verdict])

    def _repr_html_(self) -> str:
        positive = [f"Positive class: {self.positive_class}"] if self.classes else []
        return _paragraphs(positive) + self.metrics.round(3).to_html() + _paragraphs(self.findings)


@dataclass(repr=False, eq=False, kw_only=True)
class Evaluation(Performance):
    """The cross-validated `Performance` of a model, and what else `evaluate` found.

    Attributes
    ----------
    name : str
    estimator : estimator
        The model fitted on all cases, with a search if there was a grid.
    best_params : list of dict
        What the grid, and any search inside the model, chose in each fold. Empty without either.
    selection_frequency : Series or None
        The share of folds in which each feature was selected. None without a selector.
    features : DataFrame or None
        The features that `estimator` extracts from each case.
    importance : DataFrame or None
        By feature, from the most important down: ``importance``, the fall of the main metric when
        the feature is shuffled among held-out cases; ``low`` and ``high`` (95%); and ``family``.
        It is worked out on first use, which raises `StepError` if the model fails on shuffled
        features. None if the model has no one table of features.
    family_importance : DataFrame or None
        The same by family, each shuffled as a whole, with ``n_features`` in place of ``family``.
    external : Performance or None
        That of `estimator` on the external test set.
    permutation_pvalue : float or None
    permutation_aucs : array or None
    duplicates : list of list
        The ids of identical images under different patients. They were kept in one fold.
    notes : list of str
        All that a reader of the result should know: each kind of warning that arose, and whether
        no patients were given.
    settings : dict
        The folds, seed and grid.
    reading, schema : dict, Schema
        Those of the `Study`, if one was given.

    See Also
    --------
    Performance : Its metrics, predictions, controls and verdict.
    evaluate : Makes it.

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
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any]
    features: pd.DataFrame | None
    target: Array
    reading: dict[str, Any] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)
    external: Performance | None = None
    permutation_pvalue: float | None = None
    permutation_aucs: Array | None = None
    shuffling: Importance | None = None

    @property
    def importance(self) -> pd.DataFrame | None:
        """How far the main metric falls when each feature is shuffled."""
        return None if self.shuffling is None else self.shuffling.by("feature")

    @property
    def family_importance(self) -> pd.DataFrame | None:
        """How far the main metric falls when each family of features is shuffled."""
        return None if self.shuffling is None else self.shuffling.by("family")

    @property
    def beats_chance(self) -> bool:
        """Whether the interval lies above chance, and any permutation test agrees."""
        if self.permutation_pvalue is None or self.permutation_aucs is None:
            return super().beats_chance
        # Under 19 permutations cannot give 0.05. They agree if none of them did as well.
        least = 1 / (len(self.permutation_aucs) + 1)
        return super().beats_chance and self.permutation_pvalue <= max(0.05, least)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        html = super()._repr_html_() + _paragraphs(f"Note: {note}" for note in self.notes)
        if self.external is not None:
            html += f"<h4>External test set</h4>{self.external._repr_html_()}"
        return html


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

    See Also
    --------
    compare : Makes it.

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

    def _repr_html_(self) -> str:
        shown = self.results.items()
        return "".join(f"<h3>{escape(str(name))}</h3>{one._repr_html_()}" for name, one in shown)


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def as_comparison(result: Evaluation | Comparison) -> Comparison:
    """Let code for several models serve one."""
    check_kind(result, "result", Evaluation | Comparison, "what evaluate or compare returned")
    return result if isinstance(result, Comparison) else Comparison({result.name: result})


def check_result(result: object, kind: type[Performance] = Performance) -> None:
    """Refuse anything but one model's result."""
    words = "what evaluate returned, or one model of a comparison, as in comparison[name]"
    check_kind(result, "result", kind, words)
