"""Running models over a study's folds, and putting their results together."""

import itertools
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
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

from sktexture.core.inputs import take_rows
from sktexture.evaluation import metrics
from sktexture.evaluation.cohort import Cohort, Split, outer_folds, permuted_labels
from sktexture.evaluation.fitting import (
    Fit,
    extracted_features,
    fit_and_predict,
    selection_frequency,
)
from sktexture.evaluation.results import Comparison, Evaluation, Performance
from sktexture.evaluation.survey import size_and_mean
from sktexture.exceptions import LeakageWarning
from sktexture.image import Array


@dataclass(frozen=True)
class Plan:
    """The cases and folds that all models of a study share, and how to run them."""

    cohort: Cohort
    external: Cohort | None
    cv: Any
    folds: list[Split]
    positive: Any
    seed: int
    n_jobs: int | None
    memory: Any
    verbose: bool

    def fit(self, estimator: Any, grid: Any, y: Array, train: Array, X_test: Any) -> Any:
        """Return the task that fits on some rows. No argument is left for Dask to lose."""
        X, units = self.cohort.X, self.cohort.units
        return delayed(
            partial(
                fit_and_predict, estimator, grid, X, y, units, train, X_test, self.seed, self.memory
            )
        )()

    def fit_folds(self, estimator: Any, grid: Any, y: Array, folds: list[Split]) -> list[Any]:
        """Return a task per fold."""
        return [self.fit(estimator, grid, y, a, take_rows(self.cohort.X, b)) for a, b in folds]

    def run(self, tasks: list[Any], label: str) -> Iterable[Fit]:
        """Run tasks, in order."""
        fits = Parallel(self.n_jobs, return_as="generator")(tasks)
        return tqdm(fits, label, len(tasks), unit="fit") if self.verbose else fits


def run_plan(
    plan: Plan,
    estimators: Mapping[str, Any],
    grids: Mapping[str, Any],
    baseline: bool,
    n_permutations: int,
) -> Comparison:
    """Evaluate each estimator, with the controls."""
    control = _baseline(plan) if baseline and plan.cohort.images else None
    results = {}
    for name, estimator in estimators.items():
        seeded = _seeded(estimator, plan.seed)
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


def _seeded(estimator: Any, seed: int) -> Any:
    params = estimator.get_params()
    unset = [key for key in params if key.endswith("random_state") and params[key] is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _cross_validate(name: str, estimator: Any, grid: Any, plan: Plan) -> Evaluation:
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
    with warnings.catch_warnings(action="ignore"):  # the fit has raised them already
        features = extracted_features(final.model, cohort.X)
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
        },
        features=features,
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
    return [str(w) for w in kinds.values() if not isinstance(w, DeprecationWarning | FutureWarning)]


def _performance(fit: Fit, cohort: Cohort, plan: Plan, fold_numbers: Array | None) -> Performance:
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


def _baseline(plan: Plan) -> Evaluation:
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


def _permutation_aucs(estimator: Any, grid: Any, plan: Plan, count: int) -> Array:
    rng, units, aucs = np.random.default_rng(plan.seed), plan.cohort.units, []
    for _ in tqdm(range(count), "Permutations", disable=not plan.verbose):
        y = permuted_labels(plan.cohort.y, units, rng)
        folds = outer_folds(y, units, len(plan.folds), rng)
        fits = Parallel(plan.n_jobs)(plan.fit_folds(estimator, grid, y, folds))
        scores = _pooled([fit.scores for fit in fits], folds)
        aucs.append(metrics.auc(np.unique(y, return_inverse=True)[1], scores)[0])
    return np.array(aucs)
