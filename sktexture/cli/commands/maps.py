"""`sktexture maps`."""

from argparse import Namespace

from sktexture.cli.machine import using_cores
from sktexture.exceptions import ArgumentError
from sktexture.features.maps import chosen_tags
from sktexture.features.pyradiomics.extractor import PyRadiomicsExtractor
from sktexture.io.outputs import check_file, refuse_inputs
from sktexture.io.reading import read_image
from sktexture.workflows.maps import PICTURE, Maps, our_maps, pyradiomics_maps

_OURS = ("features", "radius", "levels", "bin_width")
_READING = ("series", "volume", "resample_mask")


def run(options: Namespace) -> int:
    """Write the maps of one image."""
    with using_cores(options, []):  # threads share the one image
        maps = _planned(options)
    files = [options.output / name for name in maps.files]
    refuse_inputs(files, filter(None, [options.input, options.mask, options.params]))
    for file in files:
        check_file(file, options.overwrite)
    count = maps.write(options.output, options.overwrite, not options.quiet)
    print(f"Saved {count} map{'s' * (count != 1)}, and {options.output / PICTURE}")
    return 0


def _planned(options: Namespace) -> Maps:
    given = {name: value for name in _OURS if (value := getattr(options, name)) is not None}
    reading = {
        name: value
        for name in _READING
        if (value := getattr(options, name)) is not None and value is not False
    }
    running, label = {"n_jobs": options.jobs, "verbose": not options.quiet}, options.mask_label
    if not options.params:
        tags = chosen_tags(given.pop("features", None))
        return our_maps(
            read_image(options.input, options.mask, label, **reading), tags, **given, **running
        )
    if given:
        option = next(iter(given)).replace("_", "-")
        raise ArgumentError(f"--{option} and --params contradict each other. Set it in the file.")
    extractor = PyRadiomicsExtractor(options.params, **running)
    if reading or not options.mask or not (label or "1").isdecimal():
        return pyradiomics_maps(
            extractor, read_image(options.input, options.mask, label, **reading), None, None
        )
    return pyradiomics_maps(extractor, options.input, options.mask, label and int(label))
