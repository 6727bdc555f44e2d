"""Cross-validation that cannot leak, with the controls that a texture study needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sktexture.core.cache import default_memory
from sktexture.core.inputs import find_images
from sktexture.core.parameters import check_count
from sktexture.evaluation.caching import cache_pays, study_cache
from sktexture.evaluation.cohort import check_apart, make_cohort, outer_folds
from sktexture.evaluation.cross_validation import Plan, run_plan
from sktexture.evaluation.results import Comparison, Evaluation
from sktexture.exceptions import StudyError
from sktexture.scoring import positive_class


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
    memory: Any = "auto",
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
    memory : "auto", path, joblib.Memory or None, default="auto"
        The cache for the steps that have none of their own. "auto" makes a private, temporary one
        if the images are on disk or a step is costly, and removes it afterwards.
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
        memory=memory,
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
    memory: Any = "auto",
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
    X, y, groups, cv, pos_label, test, baseline, n_permutations, ids
        As for `evaluate`.
    random_state, n_jobs, memory, verbose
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
    pays = cache_pays(find_images(X), [estimators, grids])
    with study_cache(memory, pays, verbose) as cache, default_memory(cache):
        cohort = make_cohort(X, y, groups, ids, n_jobs=n_jobs, verbose=verbose)
        external = None
        if test is not None:
            if isinstance(test, Mapping):
                test = [test[key] for key in ("images", "target", "groups", "ids")]
            external = make_cohort(*test, n_jobs=n_jobs, verbose=verbose)
            check_apart(cohort, external)
        folds = outer_folds(cohort.y, cohort.units, cv, np.random.default_rng(random_state))
        positive = positive_class(cohort.y, pos_label)
        plan = Plan(cohort, external, cv, folds, positive, random_state, n_jobs, cache, verbose)
        return run_plan(plan, estimators, grids, baseline, n_permutations)
