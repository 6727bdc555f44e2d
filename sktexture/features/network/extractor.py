"""The transformer that measures an ROI with a pretrained network."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from scipy import ndimage

from sktexture.base.declaring import declare, learned
from sktexture.base.extractor import ORIGINAL, Extractor, Feature
from sktexture.base.survey import summaries_of
from sktexture.base.transformer import ExampleImage
from sktexture.exceptions import ModelFileError
from sktexture.features.grey_levels import check_range
from sktexture.features.network.layers import Network, load_network
from sktexture.image import Array, Box, Image, as_volume
from sktexture.image.colour import is_colour_study, usual_white
from sktexture.image.parts import box_near_roi
from sktexture.kernels.region import Region
from sktexture.preprocessing.channels import like_training

DEFAULT_NETWORK = "vit_small_patch14_dinov2.lvd142m"
PREFIX = "network_"
_MARGIN = 16  # pixels
_SMALL_SIDE, _LARGE_SIDE, _MOST_ZOOM = 160, 196, 3
_MOST_SLICES = 4
_LUNG_WINDOW = (-1000.0, 400.0)
# In Hounsfield units: the means that most ROIs must lie between, and the window for those.
_CT_WINDOWS = {(-60, 140): (-160.0, 240.0), (-1000, 300): _LUNG_WINDOW}
_WIDEST_WINDOW = (-1000.0, 2000.0)


@declare(keeps_to_reach=True, learns_from_whole=True)
class NetworkExtractor(Extractor):
    r"""Describe an ROI by four middle layers of a pretrained network.

    The ROI's box, with 16 pixels around it, is enlarged toward 160 pixels by at most three times,
    or shrunk to 196. With the ROI's share :math:`w` of each of a layer's cells, each channel
    :math:`f` gives :math:`\mu = \sum w f / \sum w` and
    :math:`\sqrt{\sum w (f - \mu)^2 / \sum w}`. A volume is pooled over up to four of its acquired
    slices, which are one batch. Cases never share a batch, so none depends on another.

    It needs ``pip install "sktexture[deep]"``. The first `fit` downloads the weights, 88 MB.

    Parameters
    ----------
    model : str or path, default="vit_small_patch14_dinov2.lvd142m"
        A name in ``timm.list_pretrained()``, or a folder with timm's config.json and
        model.safetensors. The default is DINOv2's small network, under the Apache licence.
    device : str, optional
        As torch names it. By default a CUDA GPU if there is one, and else the CPU.
    window : (low, high), optional
        The intensities that are shown as black and white. By default 8-bit images and colours keep
        their scale, Hounsfield units get one window for all cases (soft tissue, lung or bone, by
        the training ROIs), and other images are stretched over each box's own range.
    %(running)s

    Attributes
    ----------
    sha256_ : str
        The hash of the weights. A model file holds it and not them, and other weights are refused.
    widths_ : list of int
        The number of channels in each layer.
    window_ : (low, high) or None
    colour_ : bool
        Whether the training images are in colour.
    white_ : float or None
        The value of white in most training pictures.

    See Also
    --------
    make_deep_pipeline : The default model with these features.

    References
    ----------
    Oquab et al., DINOv2: learning robust visual features without supervision, Transactions on
    Machine Learning Research (2024).

    Examples
    --------
    >>> image = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)
    >>> NetworkExtractor("resnet18.a1_in1k").fit_transform([image]).shape
    (1, 1024)
    """

    model: Any = DEFAULT_NETWORK
    device: str | None = None
    _: KW_ONLY
    window: tuple[float, float] | None = None
    sha256_: str = learned()
    widths_: list[int] = learned()
    window_: tuple[float, float] | None = learned()
    white_: float | None = learned(default=None)

    is_costly = is_approximate = True
    family = "Network"

    def check_params(self) -> None:
        if not isinstance(self.model, str | os.PathLike):
            raise ValueError(f"model must be a name of timm's, or a folder, not {self.model!r}.")
        check_range(self.window, "window", (None,))

    def check_ready(self) -> None:
        self.check_params()
        load_network(os.fspath(self.model), self.device)

    def _learn_kind(self, images: list[Image]) -> None:
        """Leave that to `learn`, whose summaries hold the votes."""

    def learn(self, images: list[Image]) -> None:
        network = load_network(os.fspath(self.model), self.device)
        self.sha256_, self.widths_ = network.sha256, list(network.widths)
        summaries = summaries_of(self, images)
        self.colour_ = is_colour_study([one.is_colour for one in summaries])
        self.white_ = usual_white([one.white for one in summaries if one.is_colour])
        self.window_ = None if self.window is None else (self.window[0], self.window[1])
        if self.window_ is None and not self.colour_:
            if np.mean([bool(one.hounsfield) for one in summaries]) > 0.5:
                self.window_ = _ct_window([one.mean for one in summaries])
            elif np.mean([one.eight_bit for one in summaries]) > 0.5:
                self.window_ = (0.0, 255.0)

    def feature_names(self) -> list[str]:
        return [name for _, names in self._groups() for name in names]

    def _groups(self) -> Iterator[tuple[Feature, Sequence[str]]]:
        for layer, width in enumerate(self.widths_, 1):
            names = [f"{PREFIX}{layer}_{what}_{k}" for what in ("mean", "sd") for k in range(width)]
            yield Feature(self.family, ORIGINAL), names

    def example(self) -> ExampleImage:
        example = ExampleImage(colour=self.colour_)
        return example | ExampleImage(range=self.window_) if self.window_ else example

    def reach(self, image: Image) -> Array:
        radii = np.full(image.pixels.ndim, _MARGIN)
        if image.pixels.ndim == 3:
            radii[image.slice_axis] = 0
        return radii

    def _box_read(self, image: Image) -> Box | None:
        return image.roi_box and box_near_roi(image, self.reach(image))

    def extract(self, image: Image) -> Array:
        network, image = self._network(), like_training(image, self.colour_, self.white_)
        Region(image)  # refuses an ROI that is empty, or holds NaN
        near = image.crop(box_near_roi(image, self.reach(image))).slices_first()
        rois = as_volume(near.roi)
        chosen = _spread_slices(rois if near.outline is None else as_volume(near.outline))
        chosen = chosen if rois[chosen].any() else _spread_slices(rois)
        sizes = np.array(near.spacing[-2:] if near.spacing else (1.0, 1.0))
        sizes /= sizes.min()
        side = (sizes * rois.shape[1:]).max()
        zoom = min(max(_SMALL_SIDE / side, 1), _MOST_ZOOM, _LARGE_SIDE / side)
        return network.pooled(
            self._pictures(near, chosen), rois[chosen], zoom * sizes, self.threads
        )

    def _network(self) -> Network:
        network = load_network(os.fspath(self.model), self.device)
        if network.sha256 != self.sha256_:
            raise ModelFileError(
                f"the weights of {self.model!r} are not those that the model was fitted with "
                f"(SHA-256 {self.sha256_}). Get those, or fit the model again."
            )
        return network

    def _pictures(self, near: Image, chosen: Array) -> Array:
        """Return slices from 0 to 1, as (slice, channel, row, column), with their gaps filled."""
        grey = as_volume(near.pixels)[chosen]
        values = (
            grey[..., None]
            if near.rgb is None
            else near.rgb.reshape(-1, *grey.shape[1:], 3)[chosen]
        )
        unknown = ~np.isfinite(grey)
        if near.padding is not None:
            unknown |= as_volume(near.padding)[chosen]
        if unknown.any():  # calipers, for one, can tell the label
            nearest = ndimage.distance_transform_edt(
                unknown, return_distances=False, return_indices=True
            )
            values = values[tuple(nearest)]
        values = values.astype(np.float64)
        own = np.percentile(values, [0.5, 99.5]) if near.white is None else (0, near.white)
        low, high = self.window_ or own
        shown = ((values - low) / ((high - low) or 1)).clip(0, 1)
        return np.ascontiguousarray(np.moveaxis(shown, -1, 1), np.float32)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if isinstance(self.model, os.PathLike):
            state["model"] = os.fspath(self.model)
        return state


def _ct_window(means: list[float]) -> tuple[float, float]:
    """Choose among a few windows, so that folds agree and share their features."""
    if len(means) == 1:  # as in `sktexture extract`, whose cases must all get the same
        return _LUNG_WINDOW
    low, high = np.percentile(means, [10, 90])
    fitting = (window for (a, b), window in _CT_WINDOWS.items() if a <= low and high <= b)
    return next(fitting, _WIDEST_WINDOW)


def _spread_slices(roi: Array) -> Array:
    """Return a few slices, each in the middle of an equal share of the ROI."""
    below = np.count_nonzero(roi, axis=(1, 2)).cumsum()
    shares = (np.arange(_MOST_SLICES) + 0.5) / _MOST_SLICES
    return np.unique(below.searchsorted(shares * below[-1]))
