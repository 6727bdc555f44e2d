"""The extractor under PyRadiomics' name."""

from typing import Any

from sktexture.features.pyradiomics.extractor import PyRadiomicsExtractor
from sktexture.features.pyradiomics.settings import ALWAYS_LISTED


class RadiomicsFeatureExtractor(PyRadiomicsExtractor):
    """A `PyRadiomicsExtractor` that reads its file at once, and whose `settings` can be changed."""

    def __init__(self, params: Any = None, settings: Any = None, **keywords: Any) -> None:
        super().__init__(params, settings, **keywords)
        given = self.settings
        self.loadParams(params)
        self.settings = {**(self.settings or {}), **(given or {})}

    def loadParams(self, paramsFile: Any) -> None:
        """Take all parameters from a file."""
        super().loadParams(paramsFile)
        self.settings = {**ALWAYS_LISTED, "distances": [1], **self.params["setting"]}
        self.params["setting"] = {}

    def execute(  # type: ignore[override]
        self,
        imageFilepath: Any,
        maskFilepath: Any,
        label: int | None = None,
        label_channel: int | None = None,
        voxelBased: bool = False,
    ) -> dict[str, Any]:
        """Measure one case, with the arguments in PyRadiomics' order."""
        return super().execute(
            imageFilepath, maskFilepath, label, voxelBased, label_channel=label_channel
        )
