"""Bringing images to one pixel size."""

from typing import Any

import numpy as np

from sktexture.core.inputs import case_name
from sktexture.core.parameters import check_option, check_positive
from sktexture.core.steps import ImageStep
from sktexture.exceptions import ImageError
from sktexture.image import Image
from sktexture.kernels.filters.interpolation import ORDERS, resample
from sktexture.kernels.region import Region

_SPACING_FIX = "Give every image a spacing, as in image.replace(spacing=...), or drop this step."


class Resampler(ImageStep):
    r"""Interpolate images and their masks to one pixel size.

    An axis of :math:`n` pixels of size :math:`s` becomes :math:`\lceil n s / s' \rceil` pixels of
    size :math:`s'` about the same centre. A new pixel is in the mask if at least half of it is.
    One that draws on padding, or on NaN outside the ROI, becomes padding. Nothing is smoothed
    first, as in IBSI.

    Parameters
    ----------
    spacing : "median", float or sequence of float, default="median"
        The new size in mm: per axis the median of the training images, one size for all axes, or
        one per axis. Two sizes leave a volume's slices where they are. With "median", a cohort in
        which no image has a spacing passes through.
    interpolation : "linear", "cubic" or "nearest", default="linear"
        For the pixels. Masks are interpolated linearly, or with "nearest" like the pixels.
    round_intensities : bool, default=False
        Round the result to whole numbers, as IBSI does for CT.
    margin : float, optional
        Keep only the ROI and this many mm around it, which is much faster for a small ROI. The grid
        stays the same. IBSI's local intensity needs 7.
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    spacing_ : tuple of float, or None
        The new size; None if no training image had a spacing.

    Examples
    --------
    >>> from sktexture import Image
    >>> image = Image([[0, 4], [0, 4]], spacing=(1, 2))
    >>> Resampler(1).fit_transform([image])[0, 0].pixels
    array([[0., 1., 3., 4.],
           [0., 1., 3., 4.]])
    """

    is_costly = True

    def __init__(
        self,
        spacing: Any = "median",
        *,
        interpolation: str = "linear",
        round_intensities: bool = False,
        margin: float | None = None,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.spacing = spacing
        self.interpolation = interpolation
        self.round_intensities = round_intensities
        self.margin = margin
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose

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
        self.spacing_: tuple[float, ...] | None
        if not isinstance(self.spacing, str):
            self.spacing_ = tuple(float(size) for size in np.ravel(self.spacing))
            return
        spacings = self.map(_spacing_of, images)
        kinds = [len(spacing or ()) for spacing in spacings]
        if len(set(kinds)) > 1:
            low, high = (case_name(k := kinds.index(f(kinds)), images[k]) for f in (min, max))
            raise ImageError(
                f"{high} is a volume but {low} is 2-D, so they have no common spacing. Give one."
                if min(kinds)
                else f"{high} has a pixel spacing but {low} has none. {_SPACING_FIX}"
            )
        self.spacing_ = tuple(np.median(np.array(spacings), axis=0).tolist()) if kinds[0] else None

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
        new = new * len(old) if len(new) == 1 else old[: len(old) - len(new)] + new
        Region(image)  # refuses an empty mask, and NaN in the ROI
        resampled = resample(image, new, ORDERS[self.interpolation], self.margin)
        if resampled.roi_box is None:
            raise ImageError(f"the ROI vanishes at a spacing of {new} mm. Use a finer spacing.")
        return (
            resampled.replace(pixels=resampled.pixels.round())
            if self.round_intensities
            else resampled
        )


def _spacing_of(image: Image) -> tuple[float, ...] | None:
    return image.spacing
