"""Running models over a study's folds, and putting their results together."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from tqdm.auto import tqdm

from sktexture.base.extraction import Extracted
from sktexture.base.inputs import take_rows
from sktexture.evaluation import controls
from sktexture.evaluation.cohort import Cohort, with_sites
from sktexture.evaluation.pooling import HeldOut, held_out, per_patient, performance
from sktexture.evaluation.results import Comparison, Evaluation, Performance
from sktexture.exceptions import StudyError, StudyWarning
from sktexture.execution.parallel import here_if_quick, on_a_cluster, run_in_order
from sktexture.execution.recording import Recorded, silenced
from sktexture.image import Array
from sktexture.inspection.importance import HeldOutTable, Importance
from sktexture.inspection.selection import selection_frequency
from sktexture.inspection.signatures import signature_inputs
from sktexture.model_selection.fitting import Fit, Trainer
from sktexture.model_selection.folds import Round, make_rounds, permuted_target
from sktexture.models.signature import without_signature
from sktexture.outcomes.base import Outcome

Result = TypeVar("Result")


@dataclass(frozen=True)
class Plan:
    """The cases and folds that all models of a study share, and how to run them."""

    cohort: Cohort
    external: Cohort | None
    outcome: Outcome
    cv: Any
    n_repeats: int
    rounds: list[Round]
    per_patient: bool
    seed: int
    n_jobs: int | None
    verbose: bool

    def fold_tasks(
        self, trainer: Trainer, y: Array, rounds: list[Round]
    ) -> list[Callable[[], Fit]]:
        """Return a task per fold."""
        X, units = self.cohort.X, self.cohort.units
        return [
            partial(trainer.fit, X, y, units, train, take_rows(X, test))
            for train, test in itertools.chain(*rounds)
        ]

    def run(self, tasks: Sequence[Callable[[], Result]], label: str) -> Iterable[Result]:
        """Run tasks, in order."""
        fits = (run_in_order if on_a_cluster() else here_if_quick)(tasks, self.n_jobs)
        return tqdm(fits, label, len(tasks)) if self.verbose else fits

    def scored(self, fits: list[Fit], rounds: list[Round], cohort: Cohort, y: Array) -> HeldOut:
        """Return the predictions that count: of the cases, or of the patients."""
        cases = held_out([fit.output for fit in fits if fit.output], rounds, y)
        return per_patient(cases, cohort, self.outcome) if self.per_patient else cases


def run_plan(
    plan: Plan,
    estimators: Mapping[str, Any],
    grids: Mapping[str, Any],
    with_controls: bool,
    n_permutations: int,
) -> tuple[Comparison, dict[str, list[Recorded]]]:
    """Evaluate each estimator, with the controls. Return the warnings of each too."""
    results, arisen = {}, {}
    for name, estimator in estimators.items():
        trainer = Trainer(estimator, grids.get(name), plan.outcome, plan.seed)
        parts = [estimator, trainer.grid]
        own_plan = replace(
            plan,
            cohort=with_sites(plan.cohort, parts, is_training=True),
            external=plan.external and with_sites(plan.external, parts, is_training=False),
        )
        results[name], arisen[name] = _cross_validate(name, trainer, own_plan)
        if (full := without_signature(estimator)) is not None:
            whole = replace(trainer, estimator=full, grid=None)
            results[name].full_model, _ = _cross_validate("full model", whole, own_plan)
        if n_permutations:
            _test_by_permutation(results[name], trainer, own_plan, n_permutations)
    found = _controls(plan) if with_controls else {}
    for result in results.values():
        _set_controls(result, found)
        if result.external:
            outside = {
                name: control.external for name, control in found.items() if control.external
            }
            _set_controls(result.external, outside)
    return Comparison(results), arisen


def _cross_validate(name: str, trainer: Trainer, plan: Plan) -> tuple[Evaluation, list[Recorded]]:
    cohort, external, outcome = plan.cohort, plan.external, plan.outcome
    # The fit on all cases comes first, so that its errors and warnings number the cases as X does.
    on_all: Callable[[], Fit] = partial(_fit_on_all, trainer, cohort, external)
    final, *fits = plan.run([on_all, *plan.fold_tasks(trainer, cohort.y, plan.rounds)], name)
    outside = None
    if external is not None:
        whole = [[(np.arange(len(cohort.y)), np.arange(len(external.y)))]]
        cases = plan.scored([final], whole, external, external.y)
        outside = performance(cases, external, outcome, [final.model], False)
    cases = plan.scored(fits, plan.rounds, cohort, cohort.y)
    models = [fit.model for fit in fits]
    pooled_by = cohort.links.people if plan.per_patient else np.arange(len(cohort.y))
    tables = [
        HeldOutTable(fit.extracted, cohort.y[test], cohort.units[test], pooled_by[test])
        for fit, (_, test) in zip(fits, plan.rounds[0], strict=False)
    ]
    result = Evaluation(
        **vars(performance(cases, cohort, outcome, models, True)),
        name=name,
        estimator=final.model,
        best_params=[fit.chosen for fit in fits] if any(fit.chosen for fit in fits) else [],
        selection_frequency=selection_frequency(models),
        duplicates=cohort.links.duplicates,
        settings={
            "cv": plan.cv,
            "n_repeats": len(plan.rounds),
            "per_patient": plan.per_patient,
            "random_state": plan.seed,
            "param_grid": trainer.grid,
        },
        features=final.extracted.numbers(),
        signature_inputs=signature_inputs(final.extracted),
        shuffling=Importance(tables, outcome, plan.seed),
        external=outside,
    )
    if not isinstance(plan.cv, str):
        # What noise teaches the other folds is reversed in the one left out, so falling below
        # chance shows nothing. At another site it does.
        result.metrics.loc[outcome.main.key, "high"] = np.maximum(
            result.main["high"], outcome.chance
        )
    return result, [warning for fit in (final, *fits) for warning in fit.warnings]


def _fit_on_all(trainer: Trainer, cohort: Cohort, external: Cohort | None) -> Fit:
    """Return the fit with its table of the training cases, in place of the external set's."""
    rows = np.arange(len(cohort.y))
    fit = trainer.fit(cohort.X, cohort.y, cohort.units, rows, external and external.X)
    try:
        with silenced():
            return fit._replace(extracted=Extracted(cohort.X, fit.model).onward())
    except Exception as error:  # a user's wrapper may need more than its pipeline takes
        lack = StudyWarning.of(
            "The model's features cannot be listed.", f"({type(error).__name__})"
        )
        fit.warnings.append(Recorded(lack, (StudyWarning, lack.topic)))
        return fit._replace(extracted=Extracted(None, fit.model))


def _controls(plan: Plan) -> dict[str, Evaluation]:
    """Cross-validate each control. What it measures is the same in every fold, so is not redone."""
    cohort, external, found = plan.cohort, plan.external, {}
    tables = controls.control_tables(cohort)
    outside = external and controls.control_tables(external)
    trainer = Trainer(controls.control_model(plan.outcome), None, plan.outcome, plan.seed)
    for name, kinds in controls.choose_controls(tables).items():
        table = controls.control_input(tables, kinds)
        on_table = replace(plan, cohort=replace(cohort, X=table), n_jobs=1, verbose=False)
        if external and outside:
            measured = controls.control_input(outside, kinds).reindex(columns=table.columns)
            on_table = replace(on_table, external=replace(external, X=measured))
        found[name], _ = _cross_validate(name, trainer, on_table)
        found[name].estimator = controls.with_measures(found[name].estimator, kinds, cohort)
    return found


def _set_controls(result: Performance, found: Mapping[str, Performance]) -> None:
    if not found:
        return
    result.controls = dict(found)
    result.baseline_name = max(found, key=lambda name: found[name].jackknifed.estimate)
    result.control_differences = {name: result.less(control) for name, control in found.items()}


def _test_by_permutation(result: Evaluation, trainer: Trainer, plan: Plan, count: int) -> None:
    rng = np.random.default_rng(plan.seed)
    tasks = [partial(_permuted_metric, plan, trainer, stream) for stream in rng.spawn(count)]
    values = list(plan.run(tasks, "Permutations"))
    result.permutation_aucs = np.array(values)
    # A permutation that gave no value counts against the model.
    as_high = np.sum(~(result.permutation_aucs < result.jackknifed.estimate - 1e-12))
    result.permutation_pvalue = float((as_high + 1) / (count + 1))


def _permuted_metric(plan: Plan, trainer: Trainer, rng: np.random.Generator) -> float:
    y, rounds = _usable_permutation(plan, rng)
    fits = [task() for task in plan.fold_tasks(trainer, y, rounds)]
    return plan.outcome.overall(plan.scored(fits, rounds, plan.cohort, y).tested)


def _usable_permutation(plan: Plan, rng: np.random.Generator) -> tuple[Array, list[Round]]:
    """Permute the target and split it as the real one was, again if a fold cannot be trained."""
    cohort, tries_left = plan.cohort, 100
    while True:
        y = permuted_target(cohort.y, cohort.units, cohort.sites, rng)
        try:
            rounds = make_rounds(
                plan.cv, plan.n_repeats, plan.outcome, y, cohort.units, cohort.sites, rng
            )
            for train, _ in itertools.chain(*rounds):
                plan.outcome.check_training_set(y[train])
        except StudyError:
            if not (tries_left := tries_left - 1):
                raise
        else:
            return y, rounds
