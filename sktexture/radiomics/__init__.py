"""What PyRadiomics' scripts import, so that they run with only that line changed.

``import radiomics`` becomes ``from sktexture import radiomics``, and ``from radiomics import x``
becomes ``from sktexture.radiomics import x``.
"""

import logging
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from sktexture._version import __version__
from sktexture.exceptions import MissingFileError
from sktexture.features.catalogue import ibsi_features
from sktexture.features.pyradiomics import names
from sktexture.features.pyradiomics.image_types import IMAGE_TYPES
from sktexture.radiomics import featureextractor

__all__ = [
    "__version__",
    "featureextractor",
    "getFeatureClasses",
    "getImageTypes",
    "getTestCase",
    "logger",
    "setVerbosity",
]

#: Scripts attach their handlers to it. What we have to say comes as warnings.
logger = logging.getLogger("radiomics")


def setVerbosity(level: int) -> None:
    """Set the level of `logger`."""
    logger.setLevel(level)


def getImageTypes() -> list[str]:
    """List the image types."""
    return list(IMAGE_TYPES)


def getFeatureClasses() -> dict[str, SimpleNamespace]:
    """Describe each class, with ``getFeatureNames`` and a docstring for each feature."""
    return {kind: _described(kind) for kind in names.CLASSES}


def _described(kind: str) -> SimpleNamespace:
    titles, tags = ibsi_features()["name"], names.ibsi_tags(kind)
    is_deprecated = {name: name in names.DEPRECATED for name in names.features_of(kind)}
    texts = {
        f"get{name}FeatureValue": SimpleNamespace(__doc__=titles.get(tags.get(name), name))
        for name in is_deprecated
    }
    return SimpleNamespace(getFeatureNames=is_deprecated.copy, **texts)


def getTestCase(testCase: str, dataDirectory: Any = None) -> tuple[str, str]:
    """Return the image and the mask of one of PyRadiomics' test cases. Nothing is downloaded."""
    folder = Path(dataDirectory or Path(tempfile.gettempdir(), "pyradiomics", "data"))
    name, flat = testCase.lower().removesuffix("_2d"), "_2D" * testCase.lower().endswith("_2d")
    image, mask = (str(folder / f"{name}_{part}{flat}.nrrd") for part in ("image", "label"))
    if not (os.path.isfile(image) and os.path.isfile(mask)):
        raise MissingFileError(
            f"{image} or its label is missing. Copy both from PyRadiomics' folder data."
        )
    return image, mask
