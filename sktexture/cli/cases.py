"""What the commands on a table of cases share: reading it, the cluster, and writing rows."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config

from sktexture.cli.failures import report_failures
from sktexture.cli.guard import files_of, protect_listed
from sktexture.cli.machine import using_cores
from sktexture.datasets.columns import find
from sktexture.datasets.loading import load_study
from sktexture.datasets.options import OUTCOME_ROLES, Options, listed
from sktexture.datasets.study import Study
from sktexture.datasets.study_table import read_study_table
from sktexture.datasets.tables import texts
from sktexture.exceptions import StudyError
from sktexture.execution.recording import silenced
from sktexture.features.pyradiomics.loading import with_labels
from sktexture.features.pyradiomics.parameters import Parameters, read_parameters
from sktexture.features.pyradiomics.settings import Settings, with_defaults
from sktexture.io.disk.files import whole_or_nothing
from sktexture.io.tables.writing import write_csv

READING = (
    "join",
    "join_on",
    "key_file",
    "decimal",
    "spacing",
    "mask_label",
    "series",
    "volume",
    "resample_mask",
    "encoding",
    "sheet",
)


def described(options: Namespace) -> dict[str, Any]:
    """Return the arguments of `load_study` that say where the images are, and how to read them."""
    return {name: getattr(options, name) for name in READING} | {
        "image": options.image or "path",
        "mask": None if options.no_mask else options.mask or "mask",
        "site": None if options.no_site else options.site,
        "suv": not options.stored_unit,
    }


def load_table(
    table: Path, options: Namespace, parameters: Parameters | None, **settings: Any
) -> Study:
    """Load a study as the options describe it, and keep the outputs off its files."""
    if "schema" not in settings:
        settings |= {name: getattr(options, name) for name in (*OUTCOME_ROLES, "censored")}
    reading = described(options)
    if parameters:
        reading |= _as_pyradiomics(
            table, reading, options.label, with_defaults(parameters["setting"])
        )
    load = partial(load_study, table, **reading, **settings)
    try:
        cases = load(group=options.patient)
    except StudyError:
        if not options.no_patients:  # which settles a doubt, but discards no known patient
            raise
        cases = load(group=None)
    protect_listed(options, cases.X.to_numpy().ravel())
    if parameters:
        cases.X = with_labels(cases.X, parameters["setting"])
    return cases


def read_params(options: Namespace) -> Parameters | None:
    """Read the parameter file, if there is one."""
    return options.params and read_parameters(options.params)


def _as_pyradiomics(
    table: Path, reading: dict[str, Any], classes: str, settings: Settings
) -> dict[str, Any]:
    """Read the masks as a parameter file says. In PyRadiomics' table, Label is the mask's value."""
    found: dict[str, Any] = {"resample_mask": reading["resample_mask"] or settings["correctMask"]}
    with silenced():  # the study reads it again
        frame = read_study_table(table, Options(**reading), None).frame
    if (
        reading["mask_label"] is not None
        or find(frame, "mask_label")
        or not any(find(frame, name) for name in listed(reading["mask"]))
    ):
        return found
    cells = texts(frame["Label"]).dropna() if {"Image", "Mask", "Label"} <= set(frame) else None
    is_value = (
        cells is not None and classes != "Label" and cells.str.fullmatch(r"([1-9]\d*)?").all()
    )
    return found | {"mask_label": "Label" if is_value else settings["label"]}


def name_unused(cases: Study) -> None:
    """List the table's columns that played no part."""
    if cases.unused:
        print(f"Columns not used: {', '.join(map(repr, cases.unused))}", file=sys.stderr)


@contextmanager
def resources(options: Namespace, cases: Study) -> Iterator[None]:
    """Connect to the cluster, if there is one."""
    with ExitStack() as stack:
        stack.enter_context(using_cores(options, files_of(cases.X.to_numpy().ravel())))
        if getattr(options, "scheduler", None):
            if not find_spec("distributed"):
                raise ImportError("--scheduler needs Dask. Run: pip install distributed")
            from distributed import Client

            stack.enter_context(Client(options.scheduler))
            stack.enter_context(parallel_config(backend="dask"))
        if getattr(options, "cache", None):
            print(f"Caching in {options.cache.absolute()}. It holds patient data.", file=sys.stderr)
        yield


def save_cases(table: pd.DataFrame, options: Namespace) -> int:
    """Write a row per case, and return the exit status."""
    with whole_or_nothing(options.output, options.overwrite) as draft:
        write_csv(table, draft)
    failed = table.dropna(subset="error")
    print(f"Saved {len(table) - len(failed)} of {len(table)} cases to {options.output}")
    return report_failures((failed["id"] + ": " + failed["error"].astype(str)).tolist())


def chosen_network(options: Namespace) -> str | None:
    """Return --network, which no other recipe may pass over."""
    if options.network and "deep" not in np.ravel(options.recipe):
        raise StudyError("--network chooses the network of --recipe deep. Add that.")
    return options.network
