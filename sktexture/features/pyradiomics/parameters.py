"""Reading a parameter file, and saying what is wrong with one."""

import difflib
import json
import os
import reprlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypedDict

import numpy as np

from sktexture.exceptions import ArgumentError, MissingFileError, ParameterError, SizeLimitError
from sktexture.features.pyradiomics.image_types import IMAGE_TYPES
from sktexture.features.pyradiomics.names import CLASSES, REMOVED, features_of
from sktexture.features.pyradiomics.settings import (
    OF_MAPS,
    OF_THE_CASE,
    SETTINGS,
    Settings,
    with_defaults,
)

MAX_FILE_BYTES = 100_000
_RENAMED = {"inputImage": "imageType"}  # before version 2


class Parameters(TypedDict):
    """The parts of a parameter file, checked. An empty part is then empty, and not its default."""

    setting: Settings
    imageType: dict[str, Settings]
    featureClass: dict[str, list[str]]
    checked: bool


def read_parameters(params: Any, settings: Mapping[str, Any] | None = None) -> Parameters:
    """Check a file or a dict, and lay the `settings` over its own."""
    if isinstance(params, str | os.PathLike):
        try:
            return read_parameters(_load(params), settings)
        except ParameterError as error:
            raise ParameterError(f"{os.fspath(params)}: {error}") from None
    if not isinstance(params, Mapping | None):
        raise ArgumentError(f"params must be a file or a dict, not {type(params).__name__}.")
    parts = dict(params or {})
    is_checked = parts.pop("checked", False)
    parts = _keyed(parts, ("setting", "voxelSetting", "imageType", "featureClass"), "the file")
    types = _keyed(parts.get("imageType"), IMAGE_TYPES, "imageType")
    classes = _keyed(parts.get("featureClass"), CLASSES, "featureClass")
    usual = CLASSES if params is not None else [kind for kind in CLASSES if kind != "shape2D"]
    if not is_checked:
        types, classes = types or {"Original": None}, classes or dict.fromkeys(usual)
    return Parameters(
        checked=True,
        setting=_settings(parts.get("setting"), "setting")
        | _settings(parts.get("voxelSetting"), "voxelSetting", OF_MAPS)
        | _settings(settings, "settings"),
        imageType={name: _settings(own, name) for name, own in types.items()},
        featureClass={kind: _features(kind, names) for kind, names in classes.items()},
    )


def without_effect(parameters: Parameters) -> Iterator[str]:
    """Say what PyRadiomics would pass over, as we then do."""
    for name, own in parameters["imageType"].items():
        if late := [key for key in own if key in OF_THE_CASE]:
            yield f"{', '.join(late)} under {name} has no effect. Move it under 'setting'."
        if name == "LoG" and not with_defaults(parameters["setting"], own)["sigma"]:
            yield "LoG has no sigma, so it gives no features. Give one, such as sigma: [1.0, 3.0]."
    for kind, names in parameters["featureClass"].items():
        if removed := [name for name in names if name in REMOVED.get(kind, ())]:
            yield f"PyRadiomics no longer computes {', '.join(removed)} of {kind}. Leave that out."
    settings = with_defaults(parameters["setting"])
    if settings["resampledPixelSpacing"] and not settings["interpolator"]:
        yield "Nothing is resampled without an interpolator. Give one, such as sitkBSpline."
    if settings["removeOutliers"] and not settings["normalize"]:
        yield "removeOutliers has no effect without normalize: true."


def nearest(name: Any, known: Collection[str]) -> str:
    """Suggest the valid name that is most like a wrong one."""
    by_spelling = {one.casefold(): one for one in known}
    close = difflib.get_close_matches(str(name)[:100].casefold(), by_spelling, 1, 0)
    return f"The nearest valid one is {_RENAMED.get(name, by_spelling[close[0]])!r}."


def _load(path: Any) -> Mapping[str, Any]:
    if not os.path.isfile(path):
        raise MissingFileError(
            f"The parameter file {os.fspath(path)} does not exist. Check the path."
        )
    with open(path, "rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise SizeLimitError(
            f"{os.fspath(path)} is over the limit of {MAX_FILE_BYTES:,} bytes for parameters."
        )
    is_json = os.fspath(path).lower().endswith(".json")
    from ruamel.yaml import YAML, YAMLError  # which adds warning filters, so only when needed

    try:
        found = json.loads(content) if is_json else YAML(typ="safe", pure=True).load(content)
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        reason = " ".join(str(error).replace('in "<byte string>",', "at").split())[:400]
        raise ParameterError(f"it is not valid {'JSON' if is_json else 'YAML'}: {reason}") from None
    if not isinstance(found, Mapping):
        raise ParameterError(
            "it holds no keys, such as 'setting'. Give a PyRadiomics parameter file."
        )
    return found


def _keyed(part: Any, known: Collection[str], where: str) -> dict[str, Any]:
    if not isinstance(part, Mapping | None):
        raise ParameterError(f"{where} must hold keys with values, not {reprlib.repr(part)}.")
    for key in part or ():
        if key not in known:
            is_misplaced = key in SETTINGS
            fix = "Move it under 'setting'." if is_misplaced else nearest(key, known)
            raise ParameterError(f"{reprlib.repr(key)} is no key of {where}. {fix}")
    return dict(part or {})


def _settings(part: Any, where: str, known: Collection[str] = SETTINGS) -> Settings:
    checked = {}
    for key, given in _keyed(part, known, where).items():
        setting, value = SETTINGS[key], given if SETTINGS[key].choices else _plain(given)
        if value is not None and not setting.accepts(value):
            hint = (
                f" {nearest(value, setting.choices)}"
                if setting.choices and isinstance(value, str)
                else ""
            )
            raise ParameterError(f"{key} must be {setting.words}, not {reprlib.repr(given)}.{hint}")
        checked[key] = value
    return checked


def _plain(value: Any, is_member: bool = False) -> Any:
    """Return Python's own numbers and lists. A file may write a number as text, such as nan."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple) and not is_member:
        return [_plain(member, True) for member in value]
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _features(kind: str, names: Any) -> list[str]:
    if not isinstance(names, list | tuple | None):
        raise ParameterError(f"{kind} must list features, or be empty, not {reprlib.repr(names)}.")
    for name in names or ():
        if name not in (*features_of(kind), *REMOVED.get(kind, ())):
            shown = reprlib.repr(name)
            raise ParameterError(
                f"{shown} is no feature of {kind}. {nearest(shown[1:-1], features_of(kind))}"
            )
    return list(names or ())
