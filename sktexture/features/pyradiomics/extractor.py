"""The transformer that follows a PyRadiomics parameter file."""

import os
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from inspect import Signature, signature
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from sktexture.base.declaring import declare, learned
from sktexture.base.extractor import ORIGINAL, Extractor, Feature
from sktexture.base.transformer import ExampleImage, Result
from sktexture.exceptions import ImageError, ParameterError, ParameterWarning, note
from sktexture.execution.recording import warn
from sktexture.features import titles
from sktexture.features.family import all_families
from sktexture.features.pyradiomics.diagnostics import Diagnostics
from sktexture.features.pyradiomics.loading import load_case, load_pair, with_label
from sktexture.features.pyradiomics.measuring import features_of_case, groups_of, maps_of_case
from sktexture.features.pyradiomics.names import FAMILIES
from sktexture.features.pyradiomics.parameters import Parameters, nearest, read_parameters
from sktexture.features.pyradiomics.preparing import Case, box_of, prepare
from sktexture.features.pyradiomics.scripting import Switches
from sktexture.features.pyradiomics.settings import SETTINGS, with_defaults
from sktexture.features.pyradiomics.volumes import Volume
from sktexture.image import Array, Image
from sktexture.image.lazy import Reach
from sktexture.kernels.region import Region


@declare()
class PyRadiomicsExtractor(Switches, Extractor):
    """Compute the features of a PyRadiomics parameter file, with its names and its numbers.

    PyRadiomics 3.0.1 is the specification, with its binning, resampling, filters and checks. The
    image is taken in the order of its file. A feature that PyRadiomics skips for one case, such as
    the LoG of too small an image, is NaN in `transform`.

    Parameters
    ----------
    params : path or dict, optional
        A YAML or JSON file of up to 100 kB, or its content. By default all classes of the original
        image, at a bin width of 25. A saved model holds the content, and not the path.
    settings : dict, optional
        Settings that go before the file's, such as ``{"binWidth": 10}``. They can also be given as
        keywords, here and in `set_params`.
    %(running)s

    Attributes
    ----------
    parameters_ : dict
        The checked ``setting``, ``imageType`` and ``featureClass``.
    ndim_ : int
        The number of axes of the first training image, on which the names depend.

    See Also
    --------
    IBSIExtractor : The standard's own definitions.

    References
    ----------
    van Griethuysen et al., Computational radiomics system to decode the radiographic phenotype,
    Cancer Research 77 (2017) e104.

    Examples
    --------
    >>> image = Image([[0, 10, 0], [60, 30, 0]], mask=[[1, 1, 0], [1, 1, 0]])
    >>> extractor = PyRadiomicsExtractor({"featureClass": {"firstorder": ["Mean", "Entropy"]}})
    >>> extractor.set_output(transform="pandas").fit_transform([image])
       original_firstorder_Mean  original_firstorder_Entropy
    0                      25.0                          1.5
    """

    params: Any = None
    settings: Mapping[str, Any] | None = None
    parameters_: Parameters = learned()
    ndim_: int = learned()

    is_costly = True

    def __init__(
        self,
        params: Any = None,
        settings: Mapping[str, Any] | None = None,
        *,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
        **keywords: Any,
    ) -> None:
        super().__init__(n_jobs=n_jobs, memory=memory, verbose=verbose)
        for key in [key for key in keywords if key not in SETTINGS]:
            del keywords[key]  # old scripts pass settings that are long gone
            warn(
                ParameterWarning.of(
                    f"{key} is no setting, and has no effect.", nearest(key, SETTINGS)
                )
            )
        self.params = params
        self.settings = {**(settings or {}), **keywords} if keywords else settings

    # The keywords only fill `settings`. scikit-learn must not take them for a parameter.
    __init__.__signature__ = Signature([*signature(__init__).parameters.values()][:-1])  # type: ignore[attr-defined]

    def set_params(self, **params: Any) -> Self:
        """Set parameters, or single settings by their names, so that a search can vary one."""
        chosen = {
            name: params.pop(key)
            for key in [*params]
            if (name := key.removeprefix("settings__")) in SETTINGS
        }
        super().set_params(**params)
        if chosen:
            self.settings = {**(self.settings or {}), **chosen}
        return self

    def _learn_kind(self, images: list[Image]) -> None:
        """Settle no colour, since `transform_one` takes each picture as it is read."""

    def learn(self, images: list[Image]) -> None:
        self.parameters_ = self.parameters()
        (self.ndim_,) = self.map(_count_axes, images[:1])
        self.derive()

    def derive(self) -> None:
        groups = groups_of(self.parameters_, self.ndim_)
        self._names = [name for group in groups for name in group.names]
        if not self._names:
            raise ParameterError(
                f"The parameters give no feature of {self.ndim_}-D images. Add a class."
            )

    def example(self) -> ExampleImage:
        return ExampleImage(ndim=self.ndim_)

    def feature_names(self) -> Sequence[str]:
        return self._names

    def _groups(self) -> Iterator[tuple[Feature, Sequence[str]]]:
        for group in groups_of(self.parameters_, self.ndim_):
            if group.kind in FAMILIES:
                yield Feature(all_families()[FAMILIES[group.kind]].title, group.image), group.names
            else:
                yield Feature(titles.SHAPE, ORIGINAL, outline=True), group.names

    def reach(self, image: Image) -> Array:
        return np.array(image.pixels.shape)  # normalising and several filters read it all

    def map(
        self, function: Callable[[Image], Result], images: list[Image], reach: Reach | None = None
    ) -> list[Result]:
        given = self.parameters_["setting"]
        return super().map(function, [with_label(image, given) for image in images], reach)

    def transform_one(self, image: Image) -> Array:
        given = self.parameters_["setting"]
        if image.drawn_mask is None:
            Region(image)  # refuses an ROI that is empty, or holds NaN
        if image.mask is not None and image.padding is not None and image.padding[image.mask].any():
            note(ParameterWarning, "The mask covers padding or marks, which PyRadiomics counts.")
        volume, mask = load_case(image)
        if volume.pixels.ndim != self.ndim_:
            raise ImageError(
                f"it is {volume.pixels.ndim}-D, and the first training image {self.ndim_}-D. "
                "PyRadiomics measures them differently, so keep them apart."
            )
        settings = with_defaults(given, {"correctMask": True})  # reading has checked the mask
        if self._table_width:  # a table's rows, which scikit-learn's checks pass as images
            settings["minimumROIDimensions"] = 0
        found = features_of_case(prepare(volume, mask, settings, None), self.parameters_)
        return np.array([found.get(name, np.nan) for name in self._names], np.float64)

    def execute(
        self,
        imageFilepath: Any,
        maskFilepath: Any = None,
        label: int | None = None,
        voxelBased: bool = False,
        *,
        label_channel: int | None = None,
    ) -> dict[str, Any]:
        """Measure one case as PyRadiomics' method of this name does. It needs no `fit`.

        Parameters
        ----------
        imageFilepath, maskFilepath : path or image of SimpleITK
            An `Image` carries its own mask.
        label, label_channel : int, optional
            The ROI's value and channel in the mask; by default those of the settings.
        voxelBased : bool, default=False
            Give a map of each feature. The maps are images of SimpleITK if the program has imported
            that, and else each is an `Image`.

        Returns
        -------
        dict
            The diagnostics, and then the features.
        """
        case, parameters, found = self.prepared(imageFilepath, maskFilepath, label, label_channel)
        if not voxelBased:
            features = features_of_case(case, parameters)
            return OrderedDict(found | {key: np.float64(value) for key, value in features.items()})
        convert = Volume.as_simpleitk if "SimpleITK" in sys.modules else Volume.as_image
        maps = maps_of_case(case, parameters, self.threads, self.verbose)
        return OrderedDict(found | {key: convert(volume) for key, volume in maps})

    def prepared(
        self, image: Any, mask: Any, label: int | None = None, channel: int | None = None
    ) -> tuple[Case, Parameters, dict[str, Any]]:
        """Return a case as it is measured, the parameters, and the diagnostics."""
        chosen = {"label": label, "label_channel": channel}
        parameters = self.parameters({key: one for key, one in chosen.items() if one is not None})
        settings, diagnostics = with_defaults(parameters["setting"]), None
        volume, labels, roi = load_pair(image, mask, settings)
        if settings["additionalInfo"]:
            diagnostics = Diagnostics(parameters["setting"], parameters["imageType"])
            diagnostics.of_files(volume, labels.pixels, roi, box_of(roi))
        case = prepare(volume, roi, settings, diagnostics)
        return case, parameters, diagnostics.entries if diagnostics else {}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A row with gaps may have no neighbours, which it refuses.
        tags.input_tags.allow_nan = False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if isinstance(self.params, str | os.PathLike):
            state["params"] = state.get("parameters_") or read_parameters(self.params)
        return state


def _count_axes(image: Image) -> int:
    return Volume.of(image.load()).pixels.ndim
