"""Each of PyRadiomics' settings: its default, and the values that it takes."""

import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pywt

Settings = dict[str, Any]

_SINCS = ("Hamming", "Cosine", "Welch", "Lanczos", "Blackman")
# By SimpleITK's numbers. Its B-spline has had two.
INTERPOLATORS = {1: "sitkNearestNeighbor", 2: "sitkLinear", 3: "sitkBSpline", 4: "sitkGaussian"}
INTERPOLATORS |= {k: f"sitk{name}WindowedSinc" for k, name in enumerate(_SINCS, 6)}
INTERPOLATORS |= {23: "sitkBSpline"}


class Setting(NamedTuple):
    """A default, what a valid value is in words, a test for one, and any choices by name."""

    default: Any
    words: str
    accepts: Callable[[Any], bool]
    choices: Collection[str] = ()


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _flag(default: bool) -> Setting:
    return Setting(default, "true or false", lambda value: isinstance(value, bool | np.bool_))


def _whole(default: int | None, least: int, most: float = math.inf) -> Setting:
    words = f"a whole number from {least}" + f" to {most}" * (most < math.inf)
    return Setting(
        default,
        words,
        lambda v: _is_number(v) and isinstance(v, Integral) and least <= int(v) <= most,
    )


def _positive(default: float | None, most: float = math.inf) -> Setting:
    words = "a number above 0" + f", up to {most}" * (most < math.inf)
    return Setting(default, words, lambda v: _is_number(v) and 0 < v <= most and v < math.inf)


def _choice(default: str | None, choices: Collection[Any]) -> Setting:
    names = [*dict.fromkeys(name for name in choices if isinstance(name, str))]
    words = f"one of {', '.join(names[:12])}{' and so on' * (len(names) > 12)}"
    return Setting(default, words, lambda v: isinstance(v, str | int) and v in choices, names)


def _several(default: Any, each: Setting, least: int, most: int) -> Setting:
    def accepts(values: Any) -> bool:
        is_list = isinstance(values, list | tuple | np.ndarray)
        return is_list and least <= len(values) <= most and all(map(each.accepts, values))

    return Setting(default, f"a list of {least} to {most} values, each {each.words}", accepts)


_NUMBER = Setting(0, "a number", _is_number)
_SIZE = Setting(0, "a size in mm, or 0", lambda value: _is_number(value) and 0 <= value < math.inf)
# These act before the image types part.
OF_THE_CASE = {
    "minimumROIDimensions": _whole(2, 1, 3),
    "minimumROISize": _whole(None, 1),
    "normalize": _flag(False),
    "normalizeScale": _positive(1),
    "removeOutliers": _positive(None),
    "resampledPixelSpacing": _several(None, _SIZE, 2, 3),
    "interpolator": _choice("sitkBSpline", [*INTERPOLATORS, *INTERPOLATORS.values()]),
    "preCrop": _flag(False),
    "padDistance": _whole(5, 0, 10_000),
    "resegmentRange": _several(None, _NUMBER, 1, 2),
    "label": _whole(1, 1),
    "additionalInfo": _flag(True),
    "resegmentMode": _choice("absolute", ("absolute", "relative", "sigma")),
    "resegmentShape": _flag(False),
    "label_channel": _whole(0, 0),
    "geometryTolerance": _positive(1e-6),
    "correctMask": _flag(False),
}
OF_AN_IMAGE = {
    "distances": _several([1], _whole(1, 1, 20), 1, 20),
    "force2D": _flag(False),
    "force2Ddimension": _whole(0, 0, 2),
    "binWidth": _positive(25),
    "binCount": _whole(None, 1),
    "voxelArrayShift": _NUMBER,
    "symmetricalGLCM": _flag(True),
    "weightingNorm": _choice(None, ("euclidean", "manhattan", "infinity", "no_weighting")),
    "gldm_a": _whole(0, 0),
    "sigma": _several([], _positive(None), 0, 100),
    "wavelet": _choice("coif1", pywt.wavelist(kind="discrete")),
    "start_level": _whole(0, 0, 10),
    "level": _whole(1, 1, 10),
    "gradientUseSpacing": _flag(True),
    "lbp2DRadius": _positive(1, 100),
    "lbp2DSamples": _whole(8, 1, 100),
    "lbp2DMethod": _choice("uniform", ("default", "ror", "uniform", "var")),
    "lbp3DLevels": _whole(2, 1, 10),
    "lbp3DIcosphereRadius": _positive(1, 20),
    "lbp3DIcosphereSubdivision": _whole(1, 0, 3),
}
OF_MAPS = {
    "kernelRadius": _whole(1, 1, 10),
    "maskedKernel": _flag(True),
    "initValue": _NUMBER,
    "voxelBatch": Setting(-1, "a whole number", lambda value: isinstance(value, Integral)),
}
SETTINGS = OF_THE_CASE | OF_AN_IMAGE | OF_MAPS
DEFAULTS = {name: setting.default for name, setting in SETTINGS.items()}
# PyRadiomics' diagnostics list these, in this order, whether or not they were given.
ALWAYS_LISTED = {
    name: DEFAULTS[name]
    for name in (
        *("minimumROIDimensions", "minimumROISize", "normalize", "normalizeScale"),
        *("removeOutliers", "resampledPixelSpacing", "interpolator", "preCrop", "padDistance"),
        *("distances", "force2D", "force2Ddimension", "resegmentRange", "label", "additionalInfo"),
    )
}


def with_defaults(*given: Settings) -> Settings:
    """Merge settings, of which the later win. An empty interpolator turns resampling off."""
    merged = {key: value for settings in given for key, value in settings.items()}
    return DEFAULTS | {k: v for k, v in merged.items() if v is not None or k == "interpolator"}
