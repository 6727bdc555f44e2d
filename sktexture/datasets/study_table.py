"""Opening a study's table, with any second one joined."""

import os
from pathlib import Path

from sktexture.base.parameters import check_kind
from sktexture.datasets.columns import candidates
from sktexture.datasets.joining import joined
from sktexture.datasets.options import Options
from sktexture.datasets.tables import Table, TableLike, is_frame, open_table
from sktexture.exceptions import StudyError, hold_notes
from sktexture.io.tables.reading import Advice
from sktexture.schema import Schema

_ADVICE = Advice(
    key="the image column",
    no_header="Add a header such as 'path,label,patient,mask', or give the column's name with "
    "image= or --image.",
    rival_sheets="Choose with sheet= or --sheet.",
)


def read_study_table(path: TableLike, options: Options, schema: Schema | None) -> Table:
    """Return the cells as they are written."""
    if not is_frame(path):
        check_kind(path, "path", str | os.PathLike, "a table's path, a folder or a DataFrame")
    asked = options.keys

    def rate_header(row: list[str]) -> int:
        found = {role for role, name in asked.items() if candidates(row, name)}
        return len(found) if found & set(options.image_roles) else 0

    with hold_notes() as held:
        table = open_table(path, rate_header, _ADVICE, options.sheet, options.encoding)
        if table.frame.empty:
            raise StudyError(f"{table.name} lists no cases.")
        if options.join is not None:
            table = joined(table, options.join, options, schema.join_on if schema else None)
        elif isinstance(path, str | os.PathLike) and Path(path).expanduser().is_dir():
            origins = {asked.get(header, header): o for header, o in table.origins.items()}
            table = table._replace(frame=table.frame.rename(columns=asked), origins=origins)
    return table._replace(notes=tuple(note.message for note in held))
