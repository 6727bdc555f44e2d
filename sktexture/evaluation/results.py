"""What `evaluate` and `compare` return."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from itertools import combinations
from typing import Any

import pandas as pd

from sktexture.base.parameters import check_kind
from sktexture.evaluation.cohort import Cohort
from sktexture.evaluation.verdict import NO_PIXEL_SIZE, Control, against_controls, confounds
from sktexture.image import Array, Image
from sktexture.inspection.importance import Importance
from sktexture.metrics.intervals import INTERVAL, Jackknifed, Sample, format_interval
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
        A value has ``r2``, ``mae``, ``rmse`` and ``spearman``, and survival has ``c_index``, and
        with a horizon ``auc_at_horizon``. The first row is the main metric, which stands for the
        AUC in all that follows.
    predictions : DataFrame
        Per case, in the order of X: ``id``, ``patient``, ``fold``, ``label``, ``predicted``, the
        positive class's ``score`` and, with more than two classes, a ``score_<class>`` for each.
        Sites add ``site``, and repeats add ``repeat`` and the cases again. Compare scores only
        within a fold. After ``fold``, a value has ``value``, ``predicted`` and the same as
        ``score``; survival has ``time``, ``event``, the risk as ``score``, ``risk_group``
        and, with a horizon, the chance of being ``event_free`` then.
    classes : list
    positive_class : label
    target_columns : list of str
        Those of the `Study`, if it gave the outcome.
    confusion_matrix : DataFrame or None
        True classes in rows, predicted classes in columns. None without classes.
    calibration : DataFrame or None
        The mean ``predicted`` probability and ``observed`` share of the positive class, in bins of
        equal size; for survival, of being free of the event. None if there are no probabilities.
    roc : DataFrame or None
        The mean of the folds' ROC curves for the positive class. None without classes.
    controls : dict of str to Performance
        Models without texture, on the same folds: "size and mean", "outline", "colour",
        "acquisition", "clinical" and "all controls together", as far as the study has such data.
    baseline : Performance or None
        The strongest control, whose name is `baseline_name`.
    control_differences : dict of str to Series
        What the model adds to each control's AUC: ``estimate``, ``low``, ``high`` and the
        two-sided ``pvalue``.
    baseline_difference : Series or None
        The same for the baseline.
    beats_baseline : bool or None
        Whether that interval lies above 0, and the model `beats_chance`.
    beats_chance : bool
        Whether the AUC's interval lies above chance, and any permutation test agrees.
    verdict : str
        The comparison with the controls, and what they reveal, in plain words.

    See Also
    --------
    Evaluation : What `evaluate` returns, which adds the fitted model.
    further_metrics, metrics_by_group : More figures from the same predictions.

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
    outcome: Outcome
    cohort: Cohort
    tested: Tested
    sample: Sample
    jackknifed: Jackknifed  # the main metric
    rows: Array  # the row in X of each prediction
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
    def people(self) -> Array:
        """The number of each case's patient, with what DICOM headers add."""
        return self.cohort.links.people

    @property
    def patients_known(self) -> bool:
        """Whether the study said who each case's patient is."""
        return self.cohort.patients is not None

    def less(self, other: "Performance") -> pd.Series:
        """Return the main metric less that of another model on the same cases and folds."""
        return self.sample.difference(self.outcome.main, self.jackknifed, other.jackknifed)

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
        spacings = [survey.summary.spacing for survey in self.cohort.all_surveys]
        lacks_sizes = bool(spacings) and not any(spacings)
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
        The model fitted on all cases. With a grid, it is the candidate that a search on them chose.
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
    full_model : Evaluation or None
        For a signature, the model that it imitates, on the same folds.
        ``result.full_model.less(result)`` is what the signature loses.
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
    signature_inputs: pd.DataFrame | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)
    external: Performance | None = None
    full_model: "Evaluation | None" = None
    permutation_pvalue: float | None = None
    permutation_aucs: Array | None = None
    shuffling: Importance

    @property
    def importance(self) -> pd.DataFrame | None:
        """How far the main metric falls when each feature is shuffled."""
        return self.shuffling.by("feature")

    @property
    def family_importance(self) -> pd.DataFrame | None:
        """How far the main metric falls when each family of features is shuffled."""
        return self.shuffling.by("family")

    @property
    def beats_chance(self) -> bool:
        """Whether the interval lies above chance, and any permutation test agrees."""
        if self.permutation_pvalue is None or self.permutation_aucs is None:
            return super().beats_chance
        # Under 19 permutations cannot give 0.05. They agree if none of them did as well.
        least = 1 / (len(self.permutation_aucs) + 1)
        return super().beats_chance and self.permutation_pvalue <= max(0.05, least)

    def __repr__(self) -> str:
        text = "\n".join([super().__repr__(), *(f"Note: {note}" for note in self.notes)])
        return text if self.external is None else f"{text}\n\nExternal test set\n{self.external}"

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
        Also reached as ``comparison[name]``. A loop over the comparison gives the names.
    differences, external_differences : DataFrame
        For each pair of models, the first's AUC less the second's: ``estimate``, ``low``, ``high``
        and the two-sided ``pvalue``.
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

    @property
    def differences(self) -> pd.DataFrame:
        """Each model's main metric less each later one's."""
        return _differences(self.results)

    @property
    def external_differences(self) -> pd.DataFrame:
        """The same on the external test set."""
        return _differences({name: r.external for name, r in self.results.items() if r.external})

    @property
    def metrics(self) -> pd.DataFrame:
        """All models' metrics."""
        tables = {name: result.metrics for name, result in self.results.items()}
        return pd.concat(tables, names=["model", "metric"])

    @property
    def findings(self) -> list[str]:
        """The differences in words."""
        tables = {"": self.differences, ", external test set": self.external_differences}
        return [
            f"{first} less {second}{where}: {format_interval(row, '+.3f')}"
            for where, table in tables.items()
            for (first, second), row in table.iterrows()
        ]

    def __getitem__(self, name: str) -> Evaluation:
        return self.results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __repr__(self) -> str:
        parts = [f"{name}\n{result}" for name, result in self.results.items()]
        return "\n\n".join([*parts, "\n".join(self.findings)]).rstrip()

    def _repr_html_(self) -> str:
        shown = self.results.items()
        parts = [f"<h3>{escape(str(name))}</h3>{one._repr_html_()}" for name, one in shown]
        return "".join(parts) + _paragraphs(self.findings)


def _differences(results: Mapping[str, Performance]) -> pd.DataFrame:
    pairs = {(a, b): results[a].less(results[b]) for a, b in combinations(results, 2)}
    return pd.DataFrame(pairs, [*INTERVAL, "pvalue"], dtype=float).T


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


def first_repeat(result: Performance, column: str, kind: str) -> pd.DataFrame:
    """Return one prediction per case, or refuse a result that lacks a column."""
    check_result(result)
    cases = result.predictions
    if column not in cases:
        raise ValueError(f"This needs a study of {kind}.")
    return cases[cases["repeat"] == 1] if "repeat" in cases else cases
