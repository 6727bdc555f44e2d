"""`sktexture extract`."""

from argparse import Namespace

from sktexture.cli.cases import load_table, resources, save_cases
from sktexture.workflows.extract import extract_table
from sktexture.workflows.recipes import feature_steps


def run(options: Namespace) -> int:
    """Write the features."""
    cases = load_table(options.table, options, check_files=False)
    with resources(options):
        steps = feature_steps(options.recipe, options.resample or None)
        table = extract_table(cases, steps, options.jobs, options.cache, not options.quiet)
    return save_cases(table, options)
