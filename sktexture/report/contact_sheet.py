"""check.html: every case with its outline, the doubtful ones first."""

import base64
from collections.abc import Mapping
from pathlib import Path

from sktexture.base.inputs import place_of
from sktexture.datasets.checks import Findings, as_table, check_images
from sktexture.datasets.study import Study
from sktexture.image import Image
from sktexture.io.disk.files import all_or_nothing, readable
from sktexture.io.tables.writing import write_csv
from sktexture.report.files import CHECK_PAGE, CHECK_TABLE
from sktexture.report.templating import template

_SIDE = 160
_LEAST_MARGIN = 32  # pixels around the ROI, beside its own size


def write_check(
    study: Study,
    faults: Mapping[int, str],
    folder: Path,
    overwrite: bool,
    n_jobs: int | None,
    verbose: bool,
) -> Findings:
    """Check the cases that have no `faults` yet. Write the page and the table, or neither."""
    images = {
        name: [None if k in faults else one for k, one in enumerate(column)]
        for name, column in study.X.items()
    }
    findings, pictures = check_images(images, study.groups, study.rows, n_jobs, verbose, _picture)
    findings.problems.update(faults)
    cases = [
        {
            "id": name,
            "place": place_of(study.rows, k),
            "problem": findings.problems.get(k),
            "pictures": [base64.b64encode(file).decode() for file in pictures.get(k, ())],
        }
        for k, name in enumerate(study.ids)
    ]
    page = template("check.html.jinja").render(cases=cases, remarks=findings.remarks, side=_SIDE)
    with all_or_nothing(folder, overwrite) as draft:
        write_csv(as_table(study.ids, findings), draft / CHECK_TABLE)
        (draft / CHECK_PAGE).write_text(readable(page), encoding="utf-8")
    return findings


def _picture(image: Image) -> bytes:
    stack = image.slices_first()
    if stack.mask is not None and (box := stack.replace(padding=None).roi_box):
        margin = _LEAST_MARGIN + max(side.stop - side.start for side in box[-2:])
        around = (slice(max(side.start - margin, 0), side.stop + margin) for side in box[-2:])
        stack = stack.crop((*box[:-2], *around))
    return stack.thumbnail(_SIDE, "JPEG")
