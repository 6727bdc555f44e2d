"""Opening a study's table, with any second one joined, and its measures as numbers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from sktexture.datasets.columns import candidates
from sktexture.datasets.joining import joined
from sktexture.datasets.tables import Table, open_table, typed
from sktexture.exceptions import StudyError, hold_notes
from sktexture.io.disk.files import PathLike
from sktexture.io.labels import Label
from sktexture.io.tables.reading import Advice

_ADVICE = Advice(
    key="the image column",
    no_header="Add a header such as 'path,label,patient,mask', or give the column's name with "
    "image= or --image.",
    rival_sheets="Choose with sheet= or --sheet.",
)


def roles_asked(
    images: Sequence[str], mask: str | None, label: str | None, group: str | None, site: str | None
) -> dict[str, str]:
    """Return the name that was given for each role, the images first."""
    if not images:
        raise StudyError("image= names no column. Give at least one.")
    paths = {"path" + f" {k}" * (k > 0): name for k, name in enumerate(images)}
    others = {"mask": mask, "label": label, "patient": group, "site": site, "id": "id"}
    return paths | {role: name for role, name in others.items() if name}


def mask_label_column(mask_label: Label) -> str:
    """Return the name of the column that may choose each mask's ROI."""
    return mask_label if isinstance(mask_label, str) else "mask_label"


def read_study_table(
    path: PathLike | pd.DataFrame | Table,
    join: PathLike | pd.DataFrame | None,
    asked: Mapping[str, str],
    measures: list[str],
    mask_label: Label,
    sheet: str | None,
    encoding: str | None,
) -> Table:
    """Read the table, unless that has been done."""
    if isinstance(path, Table):
        return path

    def rate_header(row: list[str]) -> int:
        found = {role for role, name in asked.items() if candidates(row, name)}
        return len(found) if any(role.startswith("path") for role in found) else 0

    keys = [name for role, name in asked.items() if role != "site"]
    keys += [mask_label_column(mask_label), "patient"]
    with hold_notes() as held:
        table = open_table(path, rate_header, _ADVICE, sheet, encoding)
        if (frame := table.frame).empty:
            raise StudyError(f"{table.name} lists no cases.")
        if join is None and not isinstance(path, pd.DataFrame) and Path(path).expanduser().is_dir():
            frame = frame.rename(columns=asked)
        table = table._replace(frame=typed(frame, keys, measures))
        if join is not None:
            table = table._replace(frame=joined(table, join, asked, keys, measures, encoding))
    return table._replace(notes=tuple(note.message for note in held))
