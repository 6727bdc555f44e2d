"""The reader of format 1, which has no checksum and no probes, and takes any attribute back."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sktexture.base.wrappers import walk
from sktexture.exceptions import ModelFileError
from sktexture.model_file.names import public
from sktexture.model_file.unpacking import Unpacker, names_in
from sktexture.tabular.harmonization import ComBat
from sktexture.tabular.normal_scores import NormalScores

_SCORERS_THEN, _SCORERS_NOW = "sktexture.scoring", "sktexture.metrics.scorers"


def with_todays_modules(path: Path, trusted: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """Return the file and the trusted names, with the one module that skops imports moved."""
    moved = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(moved, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = content.replace(_SCORERS_THEN.encode(), _SCORERS_NOW.encode())
            new.writestr(name, content)
    names = {name.replace(_SCORERS_THEN, _SCORERS_NOW): code for name, code in trusted.items()}
    return moved.getvalue(), names


def read_format_1(packed: Any, trusted: Mapping[str, Any]) -> tuple[Any, Unpacker]:
    """Return the model, with what today's steps learn in addition, and what was met in it."""
    vouched = dict(trusted)
    for name in names_in(packed):  # a public function was named by the module that it then had
        short = f"sktexture.{name.rpartition('.')[2]}"
        if name.startswith("sktexture.") and public(short) and {name, short} & set(trusted):
            vouched[name] = public(short)
    unpacker = Unpacker(vouched, is_exact=False)
    model = unpacker.model(packed)
    for part, _ in walk(model):
        _complete(part)
        for name in ("coef_", "intercept_"):
            if (
                np.asarray(value := vars(part).get(name)).dtype.kind == "f"
                and np.isnan(value).any()
            ):
                raise ModelFileError("its coefficients are damaged. Copy it again.")
    return model, unpacker


def _complete(step: Any) -> None:
    if isinstance(step, NormalScores) and hasattr(step, "knots_"):
        step.has_clinical_ = False  # so that the next step gets the form that it was fitted on
    elif isinstance(step, ComBat) and hasattr(step, "mean_"):
        names = getattr(step, "feature_names_in_", range(step.n_features_in_))
        step.harmonized_ = np.array(
            [name != step.site and not str(name).startswith("clinical__") for name in names]
        )
