"""`sktexture denoise`."""

from argparse import Namespace

from sktexture.cli.failures import report_failures
from sktexture.cli.machine import using_cores
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.workflows.denoise import Reading, denoise_files


def run(options: Namespace) -> int:
    """Write the denoised images."""
    denoiser = LPGPCADenoiser(
        options.sigma,
        noise=options.noise,
        strength=options.strength,
        across_slices=options.across_slices,
        method=options.method,
        fast=options.fast,
    )
    reading = Reading(options.series, options.volume, not options.stored_unit)
    files = list(options.input.iterdir()) if options.input.is_dir() else [options.input]
    with using_cores(options, files):
        denoiser.set_params(n_jobs=options.jobs)
        masks, failures = denoise_files(
            options.input, options.output, denoiser, options.overwrite, not options.quiet, reading
        )
    for mask in masks:
        print(f"Copied unchanged, as a mask: {mask}")
    print(f"Saved {options.output}")
    return report_failures(failures)
