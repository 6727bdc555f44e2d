"""Cross-validation that cannot leak, with the controls that a texture study needs."""

import itertools
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from sktexture._validation import check_count, take_rows
from sktexture.exceptions import LeakageWarning, StudyError
from sktexture.image import Array
from sktexture.scoring import positive_class
from sktexture.study import metrics
from sktexture.study.cohort import (
    Cohort,
    Split,
    check_apart,
    make_cohort,
    outer_folds,
    permuted_labels,
)
from sktexture.study.fitting import Fit, fit_and_predict, selection_frequency
from sktexture.study.results import Comparison, Evaluation, Performance
from sktexture.study.survey import size_and_mean


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    param_grid: Any = None,
    *,
    cv: Any = 5,
    pos_label: Any = None,
    test: Any = None,
    baseline: bool = True,
    n_permutations: int = 0,
    ids: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Evaluation:
    r"""Estimate how well a classifier predicts new patients, and how sure that estimate is.

    The folds are stratified by class and grouped by patient, and identical images share a fold.
    Metrics are computed on the pooled out-of-fold predictions. For an estimate :math:`e`, and the
    2.5% and 97.5% quantiles :math:`q` of 2000 resamples of the patients, the interval's ends are
    :math:`e + \sqrt{2} (q - e)`. The factor allows for the overlap of the training folds, and is
    left out for an external test set.

    Parameters
    ----------
    estimator : classifier
        Usually a pipeline from images to predictions. It is not changed. Any `random_state` in it
        that is None is set, so that the result can be repeated.
    X : sequence of Image, array or path, or a frame with such a column
        A table of features works too, without the baseline and the check for identical images.
    y : array of shape (n_cases,)
        Two or more classes.
    groups : array of shape (n_cases,), optional
        Each case's patient. Without it, every case is taken to be a different patient.
    param_grid : dict or list of dict, optional
        Searched for the best AUC within each training set, in 3 grouped folds.
    cv : int or splitter, default=5
    pos_label : label, optional
        The positive class; by default the last in sorted order.
    test : study, (X, y) or (X, y, groups), optional
        An external test set, scored by the model fitted on all of X. Overlap with X is refused.
    baseline : bool, default=True
        Compare with logistic regression on the log size and the mean of the ROIs in X.
    n_permutations : int, default=0
        Repeat the evaluation this often with labels shuffled between patients. With :math:`b` of
        :math:`n` AUCs at least as high, :math:`p = (b + 1) / (n + 1)`.
    ids : array of shape (n_cases,), optional
        Names for the cases; by default those of the images.
    random_state : int, default=0
    n_jobs : int, optional
        Number of folds fitted at once.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sktexture import make_texture_pipeline, simulate_study
    >>> study = simulate_study(size=32, effect=2)
    >>> result = evaluate(make_texture_pipeline(), study.images, study.target, study.groups)
    >>> list(result.metrics), result.beats_baseline
    (['estimate', 'low', 'high'], True)
    """
    return compare(
        {"model": estimator},
        X,
        y,
        groups,
        {"model": param_grid},
        cv=cv,
        pos_label=pos_label,
        test=test,
        baseline=baseline,
        n_permutations=n_permutations,
        ids=ids,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )["model"]


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    groups: Any = None,
    param_grids: Mapping[str, Any] | None = None,
    *,
    cv: Any = 5,
    pos_label: Any = None,
    test: Any = None,
    baseline: bool = True,
    n_permutations: int = 0,
    ids: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Comparison:
    """Evaluate several classifiers on the same folds and the same resamples of patients.

    The best of several looks better than it is, so name your main model first: the report leads
    with it.

    Parameters
    ----------
    estimators : dict of str to classifier
    param_grids : dict of str to grid, optional
        A grid for any of those names.
    X, y, groups, cv, pos_label, test, baseline, n_permutations, ids, random_state, n_jobs, verbose
        As for `evaluate`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=32)
    >>> models = {name: skt.make_osteosarcoma_pipeline(name) for name in ("sym4", "glcm")}
    >>> comparison = compare(models, study.images, study.target, study.groups)
    >>> comparison.metrics.loc["glcm"].shape
    (5, 3)
    """
    check_count(n_permutations, "n_permutations", 0)
    check_count(random_state, "random_state", 0, 2**32 - 1)
    grids = dict(param_grids or {})
    if not estimators or set(grids) - set(estimators):
        raise StudyError(f"param_grids names {list(grids)}, but the models are {list(estimators)}.")
    if y is not None and not pd.isna(np.ravel(y)).any():
        positive_class(y, pos_label)  # a misspelt class should not wait for the images
    cohort = make_cohort(X, y, groups, ids, n_jobs=n_jobs, verbose=verbose)
    external = None
    if test is not None:
        parts = (
            [test[key] for key in ("images", "target", "groups", "ids")]
            if isinstance(test, Mapping)
            else test
        )
        external = make_cohort(*parts, n_jobs=n_jobs, verbose=verbose)
        check_apart(cohort, external)
    folds = outer_folds(cohort.y, cohort.units, cv, np.random.default_rng(random_state))
    plan = _Plan(
        cohort,
        external,
        cv,
        folds,
        positive_class(cohort.y, pos_label),
        random_state,
        n_jobs,
        verbose,
    )

    control = _baseline(plan) if baseline and cohort.images else None
    results = {}
    for name, estimator in estimators.items():
        seeded = _seeded(estimator, random_state)
        results[name] = result = _cross_validate(name, seeded, grids.get(name), plan)
        if control is not None:
            _set_baseline(result, control, metrics.CROSS_VALIDATION_WIDENING)
            if result.external and control.external:
                _set_baseline(result.external, control.external, 1.0)
        if n_permutations:
            result.permutation_aucs = aucs = _permutation_aucs(
                seeded, grids.get(name), plan, n_permutations
            )
            as_high = np.sum(aucs >= result.metrics.estimate["auc"] - 1e-12)
            result.permutation_pvalue = float((as_high + 1) / (n_permutations + 1))
    differences = {
        (a, b): metrics.interval(
            results[a].resampled_auc - results[b].resampled_auc, metrics.CROSS_VALIDATION_WIDENING
        )
        for a, b in itertools.combinations(results, 2)
    }
    return Comparison(results, pd.DataFrame(differences).T)


@dataclass(frozen=True)
class _Plan:
    cohort: Cohort
    external: Cohort | None
    cv: Any
    folds: list[Split]
    positive: Any
    seed: int
    n_jobs: int | None
    verbose: bool

    def fit(self, estimator: Any, grid: Any, y: Array, train: Array, X_test: Any) -> Any:
        return delayed(fit_and_predict)(
            estimator, grid, self.cohort.X, y, self.cohort.units, train, X_test, self.seed
        )

    def fit_folds(self, estimator: Any, grid: Any, y: Array, folds: list[Split]) -> list[Any]:
        return [self.fit(estimator, grid, y, a, take_rows(self.cohort.X, b)) for a, b in folds]

    def run(self, tasks: list[Any], label: str) -> Iterable[Fit]:
        fits = Parallel(self.n_jobs, return_as="generator")(tasks)
        return tqdm(fits, label, len(tasks), unit="fit") if self.verbose else fits


def _seeded(estimator: Any, seed: int) -> Any:
    params = estimator.get_params()
    unset = [key for key in params if key.endswith("random_state") and params[key] is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _cross_validate(name: str, estimator: Any, grid: Any, plan: _Plan) -> Evaluation:
    cohort, external = plan.cohort, plan.external
    # The fit on all cases comes first, so that its errors and warnings number the cases as X does.
    on_all = plan.fit(estimator, grid, cohort.y, np.arange(len(cohort.y)), external and external.X)
    final, *fits = plan.run([on_all, *plan.fit_folds(estimator, grid, cohort.y, plan.folds)], name)
    fold_numbers = _pooled(
        [np.full(len(test), k + 1) for k, (_, test) in enumerate(plan.folds)], plan.folds
    )
    pooled = final._replace(
        predicted=_pooled([fit.predicted for fit in fits], plan.folds),
        scores=_pooled([fit.scores for fit in fits], plan.folds),
    )
    duplicates = cohort.identical_images()
    arisen = [warning for fit in (final, *fits) for warning in fit.warnings]
    if duplicates:
        arisen.append(
            LeakageWarning(
                f"Identical images are listed under different patients, such as {duplicates[0]} "
                f"({len(duplicates)} in all). They were kept in one fold; check the table."
            )
        )
    return Evaluation(
        **vars(_performance(pooled, cohort, plan, fold_numbers)),
        name=name,
        estimator=final.model,
        best_params=[fit.best_params for fit in fits if fit.best_params is not None],
        selection_frequency=selection_frequency([fit.model for fit in fits]),
        duplicates=duplicates,
        notes=_warn_once_each(arisen),
        settings={
            "cv": plan.cv,
            "random_state": plan.seed,
            "param_grid": grid,
            "final_params": final.best_params,
        },
        X=cohort.X,
        images=cohort.images,
        external=_performance(final, external, plan, None) if external else None,
    )


def _pooled(parts: list[Any], folds: list[Split]) -> Array:
    return np.concatenate(parts)[np.argsort(np.concatenate([test for _, test in folds]))]


def _warn_once_each(arisen: list[Warning]) -> list[str]:
    kinds: dict[Any, Warning] = {}
    for warning in arisen:
        kinds.setdefault((type(warning), "".join(filter(str.isalpha, str(warning)))[:30]), warning)
    for warning in kinds.values():
        warnings.warn(warning, stacklevel=5)
    return [str(warning) for warning in kinds.values()]


def _performance(fit: Fit, cohort: Cohort, plan: _Plan, fold_numbers: Array | None) -> Performance:
    assert fit.predicted is not None and fit.scores is not None  # noqa: PT018
    classes = np.unique(plan.cohort.y).tolist()
    positive = classes.index(plan.positive)
    truth, predicted = (np.searchsorted(classes, labels) for labels in (cohort.y, fit.predicted))
    resampled = metrics.resampled_metrics(
        metrics.Outcome(truth, predicted, fit.scores), positive, cohort.units, plan.seed
    )
    widening = 1.0 if fold_numbers is None else metrics.CROSS_VALIDATION_WIDENING
    columns = {
        "id": cohort.ids,
        "patient": cohort.patients,
        "fold": fold_numbers,
        "label": cohort.y,
    }
    columns |= {"predicted": fit.predicted, "score": fit.scores[:, positive]}
    if len(classes) > 2:
        columns |= {f"score_{name}": own for name, own in zip(classes, fit.scores.T, strict=True)}
    calibration = None
    if hasattr(fit.model, "predict_proba"):
        n_bins = min(max(len(truth) // 20, 3), 10)
        curve = calibration_curve(
            truth == positive,
            fit.scores[:, positive],
            pos_label=True,
            n_bins=n_bins,
            strategy="quantile",
        )
        calibration = pd.DataFrame({"predicted": curve[1], "observed": curve[0]})
    return Performance(
        metrics=metrics.metrics_table(resampled, truth == positive, cohort.units, widening),
        predictions=pd.DataFrame(columns),
        classes=classes,
        positive_class=plan.positive,
        confusion_matrix=pd.DataFrame(
            confusion_matrix(truth, predicted, labels=range(len(classes))),
            pd.Index(classes, name="label"),
            pd.Index(classes, name="predicted"),
        ),
        calibration=calibration,
        scores=fit.scores,
        resampled_auc=resampled[:, 0],
    )


def _baseline(plan: _Plan) -> Evaluation:
    cohort, external, n_cases = plan.cohort, plan.external, len(plan.cohort.y)
    features = size_and_mean(cohort.summaries + (external.summaries if external else []))
    on_features = replace(
        plan,
        cohort=replace(cohort, X=features[:n_cases], summaries=[]),
        external=external and replace(external, X=features[n_cases:]),
        n_jobs=1,
        verbose=False,
    )
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    return _cross_validate("baseline", model, None, on_features)


def _set_baseline(result: Performance, baseline: Performance, widening: float) -> None:
    result.baseline = baseline
    result.baseline_difference = metrics.interval(
        result.resampled_auc - baseline.resampled_auc, widening
    )


def _permutation_aucs(estimator: Any, grid: Any, plan: _Plan, count: int) -> Array:
    rng, units, aucs = np.random.default_rng(plan.seed), plan.cohort.units, []
    for _ in tqdm(range(count), "Permutations", disable=not plan.verbose):
        y = permuted_labels(plan.cohort.y, units, rng)
        folds = outer_folds(y, units, len(plan.folds), rng)
        fits = Parallel(plan.n_jobs)(plan.fit_folds(estimator, grid, y, folds))
        scores = _pooled([fit.scores for fit in fits], folds)
        aucs.append(metrics.auc(np.unique(y, return_inverse=True)[1], scores)[0])
    return np.array(aucs)
