"""Cross-validation that cannot leak, with the controls that a texture study needs."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from sktexture.base.docstrings import documented
from sktexture.base.parameters import check_count, check_estimator_given, check_kind, check_positive
from sktexture.base.readiness import check_ready
from sktexture.base.wrappers import walk
from sktexture.evaluation.clinical import without_rare_values
from sktexture.evaluation.cohort import Cases, make_cohort, seen_columns, survey_images
from sktexture.evaluation.controls import measure_outline
from sktexture.evaluation.cross_validation import Plan, run_plan
from sktexture.evaluation.external import check_apart, check_categories
from sktexture.evaluation.notes import tell
from sktexture.evaluation.patients import check_groups_are_patients
from sktexture.evaluation.pooling import check_one_target_each
from sktexture.evaluation.results import Comparison, Evaluation
from sktexture.exceptions import ArgumentError, StudyError
from sktexture.execution.recording import recorded_warnings
from sktexture.execution.runs import running
from sktexture.model_selection.folds import check_rounds, make_rounds
from sktexture.outcomes.choosing import choose_outcome
from sktexture.schema import Schema


@documented
def evaluate(
    estimator: Any,
    X: Any,
    y: Any = None,
    groups: Any = None,
    param_grid: Any = None,
    *,
    sites: Any = None,
    cv: Any = 5,
    n_repeats: int = 1,
    per_patient: bool = False,
    pos_label: Any = None,
    test: Any = None,
    horizon: float | None = None,
    baseline: bool = True,
    n_permutations: int = 0,
    ids: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    memory: Any = "auto",
    verbose: bool = False,
) -> Evaluation:
    r"""Estimate how well a model predicts new patients, and how sure that estimate is.

    The folds are stratified by class and grouped by patient, and so is any split that the model
    makes for itself. Identical images share a fold. The AUC is the share of rightly ordered pairs
    of cases within a fold, since the scores of different fits are not on one scale. For survival
    the C-index takes its place, and for a value R²; their folds are stratified by event and time,
    or by value.

    The intervals count patients. A proportion gets Wilson's. Any other metric gets the standard
    error of leaving out each patient in turn, which for an AUC is DeLong's, on the logit or log
    scale. Under cross-validation every variance is doubled, for the overlap of the training folds:
    that is the bound of Nadeau and Bengio's correction. A difference is tested by the same error.

    Parameters
    ----------
    estimator : classifier, regressor or survival model
        Usually a pipeline from images to predictions, and anything that scikit-learn can
        cross-validate. It is not changed. Any `random_state` in it or in a grid that is None is
        set, so that the result can be repeated.
    %(cases)s
    param_grid : dict or list of dict, optional
        Searched for the best main metric within each training set, in 3 grouped folds. If it
        holds distributions, 20 candidates are drawn.
    %(design)s

    Returns
    -------
    Evaluation

    See Also
    --------
    compare : The same for several models.
    write_report : The result as a page.
    save_model : The fitted model as a file.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson, Comparing the areas under two or more correlated receiver
    operating characteristic curves, Biometrics 44 (1988) 837.

    Nadeau and Bengio, Inference for the generalization error, Machine Learning 52 (2003) 239.

    Harrell et al., Evaluating the yield of medical tests, JAMA 247 (1982) 2543.

    Phipson and Smyth, Permutation p-values should never be zero, Statistical Applications in
    Genetics and Molecular Biology 9 (2010) 39.

    Examples
    --------
    >>> from sktexture import make_texture_pipeline, simulate_study
    >>> study = simulate_study(size=32, effect=2)
    >>> result = evaluate(make_texture_pipeline(), study)
    >>> list(result.metrics), result.beats_baseline
    (['estimate', 'low', 'high'], True)
    """
    return compare(
        {"model": estimator},
        X,
        y,
        groups,
        {"model": param_grid},
        sites=sites,
        cv=cv,
        n_repeats=n_repeats,
        per_patient=per_patient,
        pos_label=pos_label,
        test=test,
        horizon=horizon,
        baseline=baseline,
        n_permutations=n_permutations,
        ids=ids,
        random_state=random_state,
        n_jobs=n_jobs,
        memory=memory,
        verbose=verbose,
    )["model"]


@documented
def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any = None,
    groups: Any = None,
    param_grids: Mapping[str, Any] | None = None,
    *,
    sites: Any = None,
    cv: Any = 5,
    n_repeats: int = 1,
    per_patient: bool = False,
    pos_label: Any = None,
    test: Any = None,
    horizon: float | None = None,
    baseline: bool = True,
    n_permutations: int = 0,
    ids: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    memory: Any = "auto",
    verbose: bool = False,
    check: bool = False,
) -> Comparison:
    """Evaluate several models on the same folds and patients.

    The best of several looks better than it is, so name your main model first: the report leads
    with it.

    Parameters
    ----------
    estimators : dict of str to estimator
        All classifiers, all regressors or all survival models. They are not changed.
    %(cases)s
    param_grids : dict of str to grid, optional
        A grid for any of the models, searched within each training set.
    %(design)s
    check : bool, default=False
        Do the work of `check_study` while the images are read, so the report need not read again.

    Returns
    -------
    Comparison

    See Also
    --------
    evaluate : The same for one model, with the method of the folds and intervals.

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=32)
    >>> models = {"default": skt.make_texture_pipeline(), "ibsi": skt.make_ibsi_pipeline()}
    >>> compare(models, study).metrics.loc["ibsi"].shape
    (5, 3)
    """
    check_kind(estimators, "estimators", Mapping, "a dict of models by name")
    check_kind(param_grids, "param_grids", Mapping | None, "a dict of grids by model")
    check_kind(test, "test", Mapping | tuple | list | None, "a Study, or a tuple (X, y)")
    for model in estimators.values():
        check_estimator_given(model)
    if isinstance(X, str | os.PathLike):
        raise ArgumentError("X must be a Study, images or a table. For a file, pass load_study(X).")
    check_count(n_permutations, "n_permutations", 0)
    check_count(n_repeats, "n_repeats")
    if horizon is not None:
        check_positive(horizon, "horizon")
    check_count(random_state, "random_state", 0, 2**32 - 1)
    grids = dict(param_grids or {})
    if not estimators or set(grids) - set(estimators):
        raise StudyError(f"param_grids names {list(grids)}, but the models are {list(estimators)}.")
    cv = 5 if cv is None else cv if np.isscalar(cv) or hasattr(cv, "split") else list(cv)
    with recorded_warnings() as shared:
        cases = _training_cases(X, y=y, groups=groups, ids=ids, sites=sites)
        outcome = choose_outcome(cases.y, len(cases), estimators.values(), pos_label, horizon)
        for model in estimators.values() if horizon else ():
            outcome.prepare(clone(model))  # which may refuse it, before the work
        check_ready(estimators)
        seen = seen_columns(cases, estimators.values())
        images = [image for column in seen[0].values() for image in column if image is not None]
        is_costly = any(getattr(part, "is_costly", False) for part, _ in walk([estimators, grids]))
        with running(images, memory, n_jobs, is_costly, verbose):
            survey = partial(
                survey_images,
                outline=measure_outline if baseline else None,
                verbose=verbose,
                check=check,
            )
            cohort, external = make_cohort(cases, outcome, seen, survey), None
            check_groups_are_patients(cohort.units)
            if test is not None:
                outside = Cases.of(test)
                external = make_cohort(
                    outside, outcome, seen_columns(outside, estimators.values()), survey
                )
                check_apart(cohort, external)
                check_categories(cohort, external)
            cohort = without_rare_values(cohort) if cases.declared else cohort
            for checked in filter(None, [cohort, external] if per_patient else []):
                check_one_target_each(checked, outcome)
            rng = np.random.default_rng(random_state)
            rounds = make_rounds(cv, n_repeats, outcome, cohort.y, cohort.units, cohort.sites, rng)
            check_rounds(rounds, outcome, cohort.y)
            design = (outcome, cv, n_repeats, rounds, per_patient)
            plan = Plan(cohort, external, *design, random_state, n_jobs, verbose)
            comparison, arisen = run_plan(plan, estimators, grids, baseline, n_permutations)
    study = X if isinstance(X, Mapping) else {}
    for result in comparison.results.values():
        result.reading = dict(study.get("reading", {}))
        result.schema = study.get("schema", Schema())
        for scored in filter(None, [result, result.external] if y is None else []):
            scored.target_columns = list(study.get("target_columns", ()))
    tell(comparison, shared, arisen)
    return comparison


def _training_cases(X: Any, **given: Any) -> Cases:
    cases = Cases.of(X if isinstance(X, Mapping) else (X, None))
    cases = replace(cases, **{name: value for name, value in given.items() if value is not None})
    if cases.y is None:
        raise StudyError("The study has no labels. Give y, or add a 'label' column to the table.")
    return cases
