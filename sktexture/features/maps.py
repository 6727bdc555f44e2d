"""Maps of each feature, from a window around every pixel of the ROI."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sktexture.base.inputs import as_image
from sktexture.base.parameters import check_count, check_positive
from sktexture.exceptions import ArgumentError
from sktexture.execution.parallel import usable_threads
from sktexture.features.catalogue import tags
from sktexture.features.columns import column_of
from sktexture.features.family import all_families
from sktexture.features.windowing import check_request, in_parts
from sktexture.image import Array, Box, Image, LazyImage, as_volume, coarsest_axis
from sktexture.image.arrays import within
from sktexture.kernels.region import Region
from sktexture.kernels.spans import placed_inside
from sktexture.kernels.texture.levels import MAX_TEXTURE_LEVELS, quantise
from sktexture.kernels.texture.windows import Rules, Windows

MAPPED = ("stat", "ih", "cm", "rlm", "szm", "ngt", "ngl")
MAX_RADIUS = 10


def feature_maps(
    image: Any,
    features: str | Sequence[str] | None = None,
    radius: int = 1,
    levels: int = 32,
    bin_width: float | None = None,
    *,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> dict[str, Image]:
    r"""Map IBSI's features over an ROI.

    The ROI is binned once, over its own range. Each of its pixels then gets the features of the ROI
    pixels within :math:`\pm` `radius` along every axis, as `IBSIExtractor` defines them, averaged
    over the directions. If slices are 1.5 pixels thick or more, a window stays within its slice.

    Parameters
    ----------
    image : Image, array or path
    features : str or list of str, optional
        Tags such as "cm_contrast", or families: "stat", "ih", "cm", "rlm", "szm", "ngt" and "ngl".
        By default all 120. Over 500 million values in all are refused.
    radius : int, default=1
        In pixels, up to 10.
    levels : int, default=32
    bin_width : float, optional
        In place of `levels`.
    n_jobs : int, optional
        Number of threads.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    dict of str to Image
        On the image's grid, with the ROI as mask and NaN outside it. Each holds only its ROI's
        values until its pixels are asked for, so a large scan costs nothing.

    See Also
    --------
    plot_map : Draws one over its image.
    HabitatExtractor : Divides ROIs into regions of like texture.

    Examples
    --------
    >>> image = Image([[0, 2, 4, 9]], mask=[[1, 1, 1, 0]])
    >>> feature_maps(image, "stat_mean")["stat_mean"].pixels
    array([[ 1.,  2.,  3., nan]])
    """
    check_count(radius, "radius", 1, MAX_RADIUS)
    check_count(levels, "levels", 1, MAX_TEXTURE_LEVELS)
    if bin_width is not None:
        check_positive(bin_width, "bin_width")
    wanted, image = chosen_tags(features), as_image(image).load()
    region = _region(image, len(wanted))
    inside, across = as_volume(region.inside), _thick_axis(image)
    # The statistics need no bins, so they cannot have too many.
    is_binned = any(not tag.startswith("stat_") for tag in wanted)
    binned = quantise(region, levels, bin_width if is_binned else None, None, MAX_TEXTURE_LEVELS)
    rules = Rules(tuple(axis != across for axis in range(3)))
    windows = Windows(
        placed_inside(binned.of_pixels, inside),
        binned.n_levels,
        rules,
        [radius * on for on in rules.linked],
    )
    found: dict[str, Array] = {}
    centres, frame = windows.centres(inside), _Frame(image, region.box, region.inside)
    for family in dict.fromkeys(tag.partition("_")[0] for tag in wanted):
        own = [tag for tag in wanted if tag.startswith(f"{family}_")]
        measure = partial(_columns, _measure(family, windows, region), list(map(column_of, own)))
        progress = all_families()[family].title if verbose else None
        found |= dict(
            zip(
                own,
                in_parts(measure, centres, len(own), usable_threads(n_jobs), progress),
                strict=True,
            )
        )
    return {tag: FeatureMap(tag, found[tag], frame) for tag in wanted}


def chosen_tags(features: str | Sequence[str] | None) -> list[str]:
    """Return the tags that some tags and families stand for."""
    meanings = {
        name: tags(prefix) for prefix in MAPPED for name in (prefix, all_families()[prefix].name)
    }
    meanings |= {tag: (tag,) for prefix in MAPPED for tag in tags(prefix)}
    asked = (
        MAPPED if features is None else [features] if isinstance(features, str) else list(features)
    )
    if (unknown := [name for name in asked if name not in meanings]) or not asked:
        raise ArgumentError(
            f"features must name families, of {', '.join(MAPPED)}, or their tags in "
            f"ibsi_features(), not {unknown[0] if asked else features!r}."
        )
    return list(dict.fromkeys(tag for name in asked for tag in meanings[name]))


def _region(image: Image, n_maps: int) -> Region:
    if box := image.roi_box:
        n_in_box = image.pixels[box].size
        check_request(
            n_maps,
            n_in_box if image.mask is None else int(np.count_nonzero(image.mask[box])),
            n_in_box,
        )
    return Region(image)


def _thick_axis(image: Image) -> int | None:
    return image.slice_axis if coarsest_axis(image.spacing) is not None else None


def _measure(family: str, windows: Windows, region: Region) -> Callable[[Array], Array]:
    if family == "stat":
        values = windows.lay_out(placed_inside(region.values, as_volume(region.inside)))
        return partial(windows.statistics, values=values)
    return {
        "ih": windows.histogram,
        "cm": windows.cooccurrence,
        "rlm": windows.runs,
        "szm": windows.zones,
        "ngt": windows.tones,
        "ngl": windows.dependence,
    }[family]


def _columns(measure: Callable[[Array], Array], columns: list[int], centres: Array) -> Array:
    return measure(centres).T[columns]


class _Frame:
    """What the maps of one image share. It keeps the last that was laid out in full."""

    def __init__(self, image: Image, box: Box, inside: Array) -> None:
        self.box, self.inside = box, inside
        self.blank = image.blank()
        self.last: tuple[Array, Image] | None = None


class FeatureMap(LazyImage):
    """A value for each ROI pixel, which becomes an image when it is used."""

    values: Array
    frame: _Frame

    def __init__(self, name: str, values: Array, frame: _Frame) -> None:
        super().__init__(name)
        vars(self).update(values=values, frame=frame)

    def load(self) -> Image:
        if (last := self.frame.last) is None or last[0] is not self.values:
            whole = tuple(slice(0, side) for side in self.frame.blank.pixels.shape)
            last = self.frame.last = self.values, self.within(whole)
        return last[1]

    def within(self, box: Box) -> Image:
        """Return the part in a box that holds the ROI."""
        frame = self.frame
        part = frame.blank.crop(box)
        pixels, mask = np.full(part.pixels.shape, np.nan), np.zeros(part.pixels.shape, bool)
        mask[within(frame.box, box)] = frame.inside
        pixels[within(frame.box, box)][frame.inside] = self.values
        return part.replace(pixels=pixels, mask=mask, name=self.name)

    def __repr__(self) -> str:
        return f"Image({self.name!r}, a map of {self.values.size} pixels)"
