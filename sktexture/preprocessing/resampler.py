"""Bringing images to one pixel size."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from sktexture.base.declaring import declare, learned
from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_option, check_positive
from sktexture.base.transformer import ExampleImage
from sktexture.exceptions import ImageError
from sktexture.image import Image
from sktexture.image.geometry import with_axis_moved
from sktexture.image.loaded import case_name
from sktexture.kernels.filters.interpolation import ORDERS
from sktexture.kernels.filters.resampling import as_meant, resample
from sktexture.kernels.region import Region

_SPACING_FIX = "Give every image a spacing, as in image.replace(spacing=...), or drop this step."


@declare(tracks_geometry=True, keeps_roi=True)
class Resampler(ImageStep):
    r"""Interpolate images and their masks to one pixel size.

    An axis of :math:`n` pixels of size :math:`s` becomes :math:`\lceil n s / s' \rceil` pixels of
    size :math:`s'` about the same centre; a quotient within 0.01 of a whole number is that number.
    A new pixel is in the mask if at least half of it is. Padding, and NaN outside the ROI, enter no
    value, and a new pixel is padding if more than half of it is. Nothing is smoothed first, as in
    IBSI.

    Parameters
    ----------
    spacing : "median", float or sequence of float, default="median"
        The new size in mm: one size for all axes, or one per axis. Two sizes are for the rows and
        columns of a volume's acquired slices, which stay where they are. "median" takes the
        training images' median across slices, rows and columns, whatever the plane of each. With
        it, a cohort in which no image has a spacing passes through.
    interpolation : "linear", "cubic" or "nearest", default="linear"
        For the pixels. Masks are interpolated linearly, or with "nearest" like the pixels.
    round_intensities : bool, default=False
        Round the result to whole numbers, as IBSI does for CT.
    margin : float, optional
        Keep only the ROI and this many mm around it, which is much faster for a small ROI. The grid
        stays the same. IBSI's local intensity needs 7.
    %(running)s

    Attributes
    ----------
    spacing_ : tuple of float, or None
        The new size; None if no training image had a spacing.
    slice_axis_ : int or None
        Which size of a learned `spacing_` is across the slices: as in most training volumes.

    See Also
    --------
    ImageSettler : Chooses one pixel size for a cohort, as the default model does.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> from sktexture import Image
    >>> image = Image([[0, 4], [0, 4]], spacing=(1, 2))
    >>> Resampler(1).fit_transform([image])[0, 0].pixels
    array([[0., 1., 3., 4.],
           [0., 1., 3., 4.]])
    """

    spacing: Any = "median"
    _: KW_ONLY
    interpolation: str = "linear"
    round_intensities: bool = False
    margin: float | None = None
    spacing_: tuple[float, ...] | None = learned()
    slice_axis_: int | None = learned()

    is_costly = True
    keeps_unit = True

    def check_params(self) -> None:
        check_option(self.interpolation, "interpolation", ORDERS)
        if self.margin is not None:
            check_positive(self.margin, "margin", or_zero=True)
        if isinstance(self.spacing, str):
            check_option(self.spacing, "spacing, unless it is in mm,", ["median"])
        elif np.shape(self.spacing) not in ((), (2,), (3,)):
            raise ValueError(f"spacing must be one size, or one per axis, not {self.spacing!r}.")
        else:
            for size in np.ravel(self.spacing):
                check_positive(size, "spacing")

    def learn(self, images: list[Image]) -> None:
        self.spacing_ = None
        self.slice_axis_ = None
        if not isinstance(self.spacing, str):
            self.spacing_ = tuple(float(size) for size in np.ravel(self.spacing))
            return
        spacings, slice_axes = zip(*self.map(_spacing_by_slices, images), strict=True)
        kinds = [len(spacing or ()) for spacing in spacings]
        if len(set(kinds)) > 1:
            low, high = (case_name(k := kinds.index(f(kinds)), images[k]) for f in (min, max))
            raise ImageError(
                f"{high} is a volume but {low} is 2-D, so they have no common spacing. Give one."
                if min(kinds)
                else f"{high} has a pixel spacing but {low} has none. {_SPACING_FIX}"
            )
        if kinds[0]:
            self.slice_axis_ = int(np.bincount(slice_axes).argmax())
            medians = tuple(map(as_meant, np.median(spacings, axis=0).tolist()))
            self.spacing_ = with_axis_moved(medians, 0, self.slice_axis_)

    def example(self) -> ExampleImage:
        sizes = self.spacing_
        if sizes is None or len(sizes) == 1:
            return ExampleImage(spacing=sizes and 1.1 * sizes[0])
        return ExampleImage(ndim=len(sizes), spacing=tuple(1.1 * size for size in sizes))

    def reach(self, image: Image) -> float:
        return np.inf  # the grid is centred on the whole image, so any crop would move it

    def apply(self, image: Image) -> Image:
        old, new = image.spacing, self.spacing_
        if old is None and new is None:
            return image
        if old is None:
            raise ImageError(f"its pixel spacing is unknown. {_SPACING_FIX}")
        if new is None:
            raise ImageError(f"it has a spacing but the training images had none. {_SPACING_FIX}")
        if len(new) > len(old):
            raise ImageError(f"it is 2-D, but the spacing {new} is for volumes. Give two sizes.")
        if len(new) == 1:
            new *= len(old)
        elif len(new) < len(old):
            new = with_axis_moved((old[image.slice_axis], *new), 0, image.slice_axis)
        elif self.slice_axis_ is not None:
            new = with_axis_moved(new, self.slice_axis_, image.slice_axis)
        Region(image)  # refuses an empty mask, and NaN in the ROI
        resampled = resample(image, new, ORDERS[self.interpolation], self.margin)
        if resampled.roi_box is None:
            raise ImageError(f"the ROI vanishes at a spacing of {new} mm. Use a finer spacing.")
        if not self.round_intensities:
            return resampled
        # The first rounding makes a value that lies halfway between two whole numbers exactly so.
        return resampled.map_arrays(lambda a: a.round(6).round() if a.dtype.kind == "f" else a)


def _spacing_by_slices(image: Image) -> tuple[tuple[float, ...] | None, int]:
    return image.spacing and with_axis_moved(image.spacing, image.slice_axis, 0), image.slice_axis
