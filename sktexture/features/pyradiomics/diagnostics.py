"""What PyRadiomics reports of a case beside its features."""

import hashlib
import platform
from typing import Any

import numpy as np
import pywt
from scipy import ndimage

from sktexture._version import __version__
from sktexture.features.pyradiomics.settings import ALWAYS_LISTED, Settings
from sktexture.features.pyradiomics.volumes import Volume
from sktexture.image import Array, Box, as_volume
from sktexture.kernels.shape.space import position_moments


class Diagnostics:
    """Gathers the entries, in PyRadiomics' order and with sizes in ITK's, which starts with x."""

    def __init__(self, settings: Settings, image_types: dict[str, Settings]) -> None:
        self.entries: dict[str, Any] = {}
        self._add(
            "Versions",
            PyRadiomics=f"sktexture {__version__}",
            Numpy=np.__version__,
            SimpleITK="not used",
            PyWavelet=pywt.__version__,
            Python=platform.python_version(),
        )
        self._add("Configuration", Settings=ALWAYS_LISTED | settings, EnabledImageTypes=image_types)

    def of_files(self, image: Volume, labels: Array, mask: Volume, box: Box) -> None:
        """Describe the image and the mask as they were read."""
        ndim = image.pixels.ndim
        self._add(
            "Image-original",
            Hash=_sha1(image.pixels, image.pixels.dtype),
            Dimensionality=f"{ndim}D",
        )
        self.of_image("original", image)
        self._add("Mask-original", Hash=_sha1(labels, np.dtype(np.uint32)))
        self.of_mask("original", mask, box)

    def of_image(self, stage: str, image: Volume) -> None:
        """Describe an image."""
        self._add(f"Image-{stage}", **_grid(image), **_levels(image.values()))

    def of_mask(self, stage: str, mask: Volume, box: Box, image: Volume | None = None) -> None:
        """Describe an ROI, and what an image holds in it."""
        inside, starts = np.ascontiguousarray(mask.pixels[box]), [side.start for side in box]
        count, middle, _ = position_moments(as_volume(inside))
        centre = middle[-inside.ndim :] + starts
        self._add(
            f"Mask-{stage}",
            **_grid(mask),
            BoundingBox=(*starts[::-1], *inside.shape[::-1]),
            VoxelNum=int(count),
            VolumeNum=ndimage.label(inside, np.ones((3,) * inside.ndim))[1],
            CenterOfMassIndex=tuple(centre[::-1].tolist()),
            CenterOfMass=tuple(mask.point(centre)[: inside.ndim].tolist()),
            **({} if image is None else _levels(image.values(box)[inside])),
        )

    def _add(self, topic: str, **entries: Any) -> None:
        self.entries |= {f"diagnostics_{topic}_{key}": value for key, value in entries.items()}


def _grid(volume: Volume) -> dict[str, Any]:
    return {"Spacing": tuple(volume.spacing[::-1].tolist()), "Size": volume.pixels.shape[::-1]}


def _levels(values: Array) -> dict[str, Any]:
    found = values.mean(dtype=np.float64), values.min(), values.max()
    return dict(zip(("Mean", "Minimum", "Maximum"), map(np.float64, found), strict=True))


def _sha1(pixels: Array, dtype: np.dtype) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for page in as_volume(pixels):
        digest.update(np.ascontiguousarray(page, dtype).data)
    return digest.hexdigest()
