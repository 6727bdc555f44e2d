"""From parsed options to calls of the library. Each command returns its exit status."""

import itertools
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import parallel_config

from sktexture.cli.guard import protect_listed
from sktexture.datasets.loading import load_study
from sktexture.datasets.study import Study, kind_of_study
from sktexture.exceptions import StudyError
from sktexture.io.files import whole_or_nothing
from sktexture.io.spreadsheet import write_csv
from sktexture.model_file.saving import load_model
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.report.files import MODEL
from sktexture.workflows.demo import run_demo
from sktexture.workflows.denoise import Reading, denoise_files
from sktexture.workflows.extract import extract_table
from sktexture.workflows.index import write_index
from sktexture.workflows.predict import load_cases, predict_table
from sktexture.workflows.recipes import feature_steps, make_recipe
from sktexture.workflows.study import run_study

_READING = (
    "join",
    "spacing",
    "mask_label",
    "series",
    "volume",
    "resample_mask",
    "encoding",
    "sheet",
)


def study(options: Namespace) -> int:
    """Evaluate the recipes and write the report."""
    cases = _load_labelled(options.table, options)
    spacing = {None: "auto", 0: None}.get(options.resample, options.resample)
    models = {
        name: make_recipe(
            name,
            cases.X,
            spacing=spacing,
            harmonize=options.harmonize,
            outcome=kind_of_study(cases),
        )
        for name in options.recipe or ["auto"]
    }
    test = options.test and _load_labelled(options.test, options)
    with _resources(options):
        lines = run_study(
            models,
            cases,
            options.output,
            options.overwrite,
            pictures=not options.no_pictures,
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
        print(*lines, sep="\n")
    if cases.unused:
        print(f"Columns not used: {', '.join(map(repr, cases.unused))}", file=sys.stderr)
    return 0


def predict(options: Namespace) -> int:
    """Write a saved model's predictions."""
    if options.model.is_dir():
        raise IsADirectoryError(f"Name the model's file, such as {options.model / MODEL}.")
    model = load_model(options.model, trusted=options.trust)
    given = {name: getattr(options, name) for name in ("image", "mask", "site", *_READING)}
    given["group"] = options.patient
    cases = load_cases(model, options.table, **{k: v for k, v in given.items() if v is not None})
    protect_listed(options, cases.X.to_numpy().ravel())
    table = predict_table(model, cases, options.jobs, not options.quiet)
    about = model.saved_
    if about["positive_class"] is not None:
        print(f"Positive class: {about['positive_class']}")
    if about["threshold"] is not None:
        print(f"Threshold: {about['threshold']:.4g}")
    return _save_cases(table, options)


def extract(options: Namespace) -> int:
    """Write the features."""
    cases = _load(options.table, options, check_files=False)
    with _resources(options):
        steps = feature_steps(options.recipe, options.resample or None)
        table = extract_table(cases, steps, options.jobs, options.cache, not options.quiet)
    return _save_cases(table, options)


def _save_cases(table: pd.DataFrame, options: Namespace) -> int:
    with whole_or_nothing(options.output, options.overwrite) as draft:
        write_csv(table, draft)
    failed = table.dropna(subset="error")
    print(f"Saved {len(table) - len(failed)} of {len(table)} cases to {options.output}")
    return _report_failures((failed["id"] + ": " + failed["error"].astype(str)).tolist())


def denoise(options: Namespace) -> int:
    """Write the denoised images."""
    denoiser = LPGPCADenoiser(
        options.sigma,
        noise=options.noise,
        strength=options.strength,
        across_slices=options.across_slices,
        method=options.method,
        fast=options.fast,
        n_jobs=options.jobs,
    )
    reading = Reading(options.series, options.volume, not options.stored_unit)
    masks, failures = denoise_files(
        options.input, options.output, denoiser, options.overwrite, not options.quiet, reading
    )
    for mask in masks:
        print(f"Copied unchanged, as a mask: {mask}")
    print(f"Saved {options.output}")
    return _report_failures(failures)


def index(options: Namespace) -> int:
    """Write the index of a DICOM export."""
    lines = write_index(options.folder, options.output, options.overwrite, not options.quiet)
    print(*lines, sep="\n")
    return 0


def demo(options: Namespace) -> int:
    """Run the demo."""
    names = (Path(f"sktexture-demo-{k}".removesuffix("-1")) for k in itertools.count(1))
    folder = options.output or next(n for n in names if options.overwrite or not n.exists())
    for line in run_demo(folder, options.overwrite, options.jobs):
        print(line, flush=True)
    return 0


@contextmanager
def _resources(options: Namespace) -> Iterator[None]:
    """Connect to the cluster, if there is one."""
    with ExitStack() as stack:
        if options.scheduler:
            if not find_spec("distributed"):
                raise ImportError("--scheduler needs Dask. Run: pip install distributed")
            from distributed import Client

            stack.enter_context(Client(options.scheduler))
            stack.enter_context(parallel_config(backend="dask"))
        if options.cache:
            print(f"Caching in {options.cache.absolute()}. It holds patient data.", file=sys.stderr)
        yield


def _load(table: Path, options: Namespace, **settings: Any) -> Study:
    load = partial(
        load_study,
        table,
        options.image or "path",
        value=options.value,
        time=options.time,
        event=options.event,
        label=options.label,
        mask=None if options.no_mask else options.mask,
        site=None if options.no_site else options.site,
        suv=not options.stored_unit,
        **{name: getattr(options, name) for name in _READING},
        **settings,
    )
    try:
        cases = load(group=options.patient)
    except StudyError:
        if not options.no_patients:  # which settles a doubt, but discards no known patient
            raise
        cases = load(group=None)
    protect_listed(options, cases.X.to_numpy().ravel())
    return cases


def _load_labelled(table: Path, options: Namespace) -> Study:
    cases = _load(table, options, clinical=options.clinical)
    if cases.target is None:
        raise StudyError(
            f"{table} has no 'label' column. Name the column of classes with --label, that of a "
            "measured value with --value, or those of survival with --time and --event. If they "
            "are in a second table, add it with --join."
        )
    if cases.groups is None and not options.no_patients:
        folders = (
            " Its subfolders are taken for classes. If it is a DICOM export, run `sktexture index`."
        )
        raise StudyError(
            f"{table} has no 'patient' column (or, in class folders, no folder per patient). If a "
            "patient's images fall on both sides of a split, the result is too good. Name the "
            "column with --patient or, if no patient has two images, pass --no-patients."
            + (folders if table.is_dir() else "")
        )
    return cases


def _report_failures(failures: list[str]) -> int:
    for failure in failures:
        print(f"Failed: {failure}", file=sys.stderr)
    return 1 if failures else 0
