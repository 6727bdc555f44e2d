"""`sktexture check`."""

import warnings
from argparse import Namespace

from sktexture.cli.cases import described, name_unused, resources
from sktexture.cli.guard import protect_listed
from sktexture.datasets.assembling import draft_study, faults_by_case
from sktexture.datasets.options import Options
from sktexture.datasets.study_table import read_study_table
from sktexture.exceptions import as_one_warning
from sktexture.report.contact_sheet import write_check
from sktexture.report.files import CHECK_PAGE


def run(options: Namespace) -> int:
    """Write the contact sheet. Doubtful cases count as failed."""
    reading = Options(**described(options), label=None, group=options.patient)
    draft = draft_study(read_study_table(options.table, reading, None), reading, None)
    cases, faults = draft.study, faults_by_case(draft, reading)
    protect_listed(options, cases.X.to_numpy().ravel())
    if cases.notes:
        warnings.warn(as_one_warning(cases.notes), stacklevel=1)
    cases.unused = [name for name in cases.unused if name != "label"]  # a study will use it
    name_unused(cases)
    with resources(options, cases):
        problems, remarks = write_check(
            cases, faults, options.output, options.overwrite, options.jobs, not options.quiet
        )
    print(*remarks, f"{len(problems)} of {len(cases)} cases are doubtful.", sep="\n")
    print(f"Saved {options.output / CHECK_PAGE}. It holds patient data.")
    return 1 if problems else 0
