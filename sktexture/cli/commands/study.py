"""`sktexture study`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from sktexture.cli.cases import chosen_network, load_table, name_unused, read_params, resources
from sktexture.datasets.study import Study
from sktexture.evaluation.groups import as_groups, column_of
from sktexture.exceptions import ImageError, ReadError, StudyError
from sktexture.outcomes.choosing import kind_of_study
from sktexture.workflows.recipes import make_recipe
from sktexture.workflows.study import run_study


def run(options: Namespace) -> int:
    """Evaluate the recipes and write the report."""
    parameters, network = read_params(options), chosen_network(options)
    cases = _load_labelled(options.table, options, parameters=parameters, clinical=options.clinical)
    print(cases, cases.schema, sep="\n", flush=True)
    subgroups = options.subgroup or []
    for name in subgroups:
        column = column_of(cases.frame, cases.sites, name)
        as_groups(column)  # which may refuse it, before the work
        cases.unused = [other for other in cases.unused if other != column.name]
    name_unused(cases)
    spacing = {None: "auto", 0: None}.get(options.resample, options.resample)
    models = {
        # With a parameter file, nothing of the recipe's own features is left.
        "parameters" if parameters and name == "auto" else name: make_recipe(
            name,
            cases.X,
            spacing=spacing,
            harmonize=options.harmonize,
            delta=options.delta,
            parameters=parameters,
            habitats=options.habitats,
            network=network,
            outcome=kind_of_study(cases).kind,
        )
        for name in options.recipe or ["auto"]
    }
    test = options.test and _load_labelled(
        options.test, options, parameters=parameters, schema=cases.schema
    )
    with resources(options, cases):
        lines = run_study(
            models,
            cases,
            options.output,
            options.overwrite,
            subgroups=subgroups,
            horizon=options.horizon,
            pictures=not options.no_pictures,
            with_cases=options.with_cases,
            cv="site" if options.by_site else options.folds,
            n_repeats=options.repeats,
            per_patient=options.per_patient,
            pos_label=options.positive,
            test=test,
            n_permutations=options.permutations,
            random_state=options.seed,
            n_jobs=options.jobs,
            memory=options.cache or "auto",
            verbose=not options.quiet,
        )
        try:
            print(*lines, sep="\n")
        except (ReadError, ImageError) as error:
            raise StudyError(f"{error}\n`sktexture check` lists the bad files by row.") from error
    return 0


def _load_labelled(table: Path, options: Namespace, **settings: Any) -> Study:
    cases = load_table(table, options, **settings)
    spare = f" Its unused columns are {cases.unused}." * bool(cases.unused)
    if cases.target is None:
        raise StudyError(
            f"{table} has no 'label' column.{spare} Name the column of classes with --label, that "
            "of a measured value with --value, or those of survival with --time and --event. If "
            "they are in a second table, add it with --join."
        )
    if cases.groups is None and not options.no_patients:
        folders = (
            " Its subfolders are taken for classes. If it is a DICOM export, run `sktexture index`."
        )
        raise StudyError(
            f"{table} has no 'patient' column (or, in class folders, no folder per patient). If a "
            "patient's images fall on both sides of a split, the result is too good. Name the "
            "column with --patient or, if no patient has two images, pass --no-patients."
            + spare
            + (folders if table.is_dir() else "")
        )
    return cases
