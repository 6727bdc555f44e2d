"""The methods with which PyRadiomics' scripts switch features and image types on and off."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from sktexture.exceptions import ParameterError, ParameterWarning
from sktexture.execution.recording import warn
from sktexture.features.pyradiomics.image_types import IMAGE_TYPES
from sktexture.features.pyradiomics.names import CLASSES
from sktexture.features.pyradiomics.parameters import (
    Parameters,
    nearest,
    read_parameters,
    without_effect,
)
from sktexture.features.pyradiomics.settings import Settings


class Switches:
    """Each method has PyRadiomics' meaning. It changes a copy of `params`."""

    params: Any
    _own_params: Any
    settings: Mapping[str, Any] | None

    def parameters(self, more: Settings | None = None) -> Parameters:
        """Return the checked parameters, and warn of any that have no effect."""
        found = read_parameters(self.params, {**(self.settings or {}), **(more or {})})
        for text in without_effect(found):
            warn(ParameterWarning.of(text))
        return found

    @property
    def enabledFeatures(self) -> dict[str, list[str]]:
        """The features of each class, where none listed means all."""
        return self._part("featureClass")

    @enabledFeatures.setter
    def enabledFeatures(self, classes: dict[str, list[str]]) -> None:
        self._part("featureClass")
        self.params["featureClass"] = classes

    @property
    def enabledImagetypes(self) -> dict[str, Settings]:
        """The image types, each with its own settings."""
        return self._part("imageType")

    @enabledImagetypes.setter
    def enabledImagetypes(self, types: dict[str, Settings]) -> None:
        self._part("imageType")
        self.params["imageType"] = types

    def _part(self, name: str) -> Any:
        if self.params is None or self.params is not vars(self).get("_own_params"):
            self.params = self._own_params = read_parameters(self.params)
        return self._own_params[name]

    def loadParams(self, paramsFile: Any) -> None:
        """Take all parameters from a file."""
        self.params, self.settings = read_parameters(paramsFile), None

    def loadJSONParams(self, JSON_configuration: str) -> None:
        """Take all parameters from a text of JSON."""
        self.loadParams(json.loads(JSON_configuration))

    def addProvenance(self, provenance_on: bool = True) -> None:
        """Turn the diagnostics of `execute` on or off."""
        self.settings = {**(self.settings or {}), "additionalInfo": provenance_on}

    def enableAllFeatures(self) -> None:
        """Turn on every feature of every class."""
        self.enabledFeatures.update({kind: [] for kind in CLASSES})

    def disableAllFeatures(self) -> None:
        """Turn off every class."""
        self.enabledFeatures.clear()

    def enableFeatureClassByName(self, featureClass: str, enabled: bool = True) -> None:
        """Turn a whole class on or off."""
        _switch(self.enabledFeatures, featureClass, [], enabled, CLASSES)

    def enableFeaturesByName(self, **enabledFeatures: list[str]) -> None:
        """Choose the features of some classes."""
        self.enabledFeatures.update(enabledFeatures)

    def enableAllImageTypes(self) -> None:
        """Turn on every image type."""
        self.enabledImagetypes.update({name: {} for name in IMAGE_TYPES})

    def disableAllImageTypes(self) -> None:
        """Turn off every image type."""
        self.enabledImagetypes.clear()

    def enableImageTypeByName(
        self, imageType: str, enabled: bool = True, customArgs: Settings | None = None
    ) -> None:
        """Turn an image type on, with settings of its own, or off."""
        _switch(self.enabledImagetypes, imageType, customArgs or {}, enabled, IMAGE_TYPES)

    def enableImageTypes(self, **enabledImagetypes: Settings) -> None:
        """Turn on some image types, each with settings of its own."""
        self.enabledImagetypes.update(enabledImagetypes)


def _switch(
    part: dict[str, Any], name: str, value: Any, is_on: bool, known: Collection[str]
) -> None:
    if name not in known:
        raise ParameterError(f"{name!r} is not known. {nearest(name, known)}")
    if is_on:
        part[name] = value
    else:
        part.pop(name, None)
