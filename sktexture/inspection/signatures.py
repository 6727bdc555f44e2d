"""The values that enter a signature's formula."""

import numpy as np
import pandas as pd

from sktexture.base.extraction import Extracted, at_last_step, numbered
from sktexture.base.wrappers import stages
from sktexture.execution.recording import silenced
from sktexture.models.signature import Signature

ADJUSTED = "adjusted__"


def signature_inputs(extracted: Extracted) -> pd.DataFrame | None:
    """Return the chosen features as a signature gets them, or None if the model is not one.

    A feature that a step such as ComBat has changed since it was extracted gets another name.
    """
    if not isinstance(stages(extracted.rest)[-1], Signature) or extracted.names is None:
        return None
    with silenced():
        step, table = at_last_step(extracted.rest, extracted.table)
    if not isinstance(step, Signature):  # a calibration around it changes the scores
        return None
    names = extracted.names
    if table is not extracted.table:
        names = list(getattr(table, "columns", numbered(step.n_features_in_)))
    inputs = pd.DataFrame(np.asarray(table, np.float64), columns=names).loc[:, step.support_]
    before = pd.DataFrame(extracted.numbers()).reindex(columns=inputs.columns)
    return inputs.rename(
        columns=lambda name: (
            ADJUSTED * (not inputs[name].equals(before[name].astype(float))) + str(name)
        )
    )
