"""`sktexture extract`."""

from argparse import Namespace

from sktexture.cli.cases import (
    chosen_network,
    load_table,
    name_unused,
    read_params,
    resources,
    save_cases,
)
from sktexture.workflows.extract import extract_table


def run(options: Namespace) -> int:
    """Write the features."""
    parameters, network = read_params(options), chosen_network(options)
    cases = load_table(options.table, options, parameters, check_files=False)
    with resources(options, cases):
        size, verbose = options.resample or None, not options.quiet
        table = extract_table(
            cases, options.recipe, parameters, size, options.jobs, options.cache, verbose, network
        )
    name_unused(cases)
    return save_cases(table, options)
