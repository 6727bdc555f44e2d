"""DICOM images: a single frame, a multi-frame file, or a folder that holds one series."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from sktexture.exceptions import ReadError, ReadWarning, note
from sktexture.image import Array, Image, check_size
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.headers import header_of, skim_slice
from sktexture.io.dicom.identity import patient_keys
from sktexture.io.dicom.planes import Frame, frames_of
from sktexture.io.dicom.sorting import files_of_series, is_of_series, sort_series
from sktexture.io.dicom.suv import pet_factors
from sktexture.io.dicom.values import RealValues, one_of_each_storage
from sktexture.io.dicom.volumes import volumes_of
from sktexture.io.disk.files import first_bytes, naming, visible_files
from sktexture.io.disk.tree import files_below
from sktexture.io.formats.suffixes import is_dicom
from sktexture.io.geometry import NOT_SQUARE, ROUNDING, Scan, no_pixels, placed


def list_frames(path: Path, series: int | str | None = None) -> list[Frame]:
    """List the frames of a file, or of one series in a folder, without decoding them."""
    if not path.is_dir():
        frames = frames_of(path, dicom.open_dicom(path))
        if series is not None and not is_of_series(path, series):
            raise ReadError(f"it is not of the series {str(series)!r}. Pass that series' folder.")
    elif series is None:
        frames = _only_series(path)
    else:
        frames = [
            frame for group in _series_among(files_of_series(path, series)) for frame in group
        ]
    frames = [frame for frame in frames if not _is_typed(frame, "LOCALIZER")] or frames
    if _is_typed(frames[0], "MOSAIC"):
        raise ReadError(
            "it is a mosaic, with many slices tiled in one picture. Convert it with dcm2niix."
        )
    return frames


def _is_typed(frame: Frame, kind: str) -> bool:
    return kind in dicom.raw_text(frame.storage, "ImageType")


def _only_series(folder: Path) -> list[Frame]:
    """Return a folder's one series, passing over scouts and single images beside a stack."""
    series = _series_among(visible_files(folder)) or _series_among(files_below(folder))
    if not series:
        raise ReadError("the folder holds no DICOM image. Pass a file, or a series' folder.")
    series = [
        group for group in series if not all(_is_typed(f, "LOCALIZER") for f in group)
    ] or series
    stacks = [
        group for group in series if len(group) > 1 and all(frame.is_placed for frame in group)
    ]
    if len(series) == 1:
        return series[0]
    if len(stacks) == 1:
        strays = [frame for group in series if group is not stacks[0] for frame in group]
        if len(strays) == len(series) - 1 or not any(frame.is_placed for frame in strays):
            message = "A folder holds single images beside its series, which is read without them."
            note(ReadWarning, message, strays[0].path.name)
            return stacks[0]
    listing = "; ".join(
        f"series {frames[0].dataset.get('SeriesNumber')} with {len(frames)} slices, among "
        f"them {frames[0].path.relative_to(folder)}"
        for frames in series[:10]
    )
    raise ReadError(
        f"it holds {len(series)} series: {listing}. Choose with series= or --series, or run "
        "`sktexture index`."
    )


def _series_among(paths: list[Path]) -> list[list[Frame]]:
    headers, frames = [], {}
    models: dict[object, Frame] = {}  # parsing each header would take most of the time
    for path in paths:
        with naming(path.name):
            plain = skim_slice(path)
            if plain and (model := models.get(plain.shared)):
                headers.append(plain.header)
                frames[path] = [model.stored_alike(plain)]
            elif is_dicom(start := first_bytes(path)):
                header = header_of(path, dataset := dicom.open_dicom(path))
                # One that has lost its pixels counts, so that reading it names the fault.
                header = header._replace(has_pixels=dicom.should_have_pixels(dataset))
                if header.is_image:
                    headers.append(header)
                    frames[path] = frames_of(path, dataset)
                    if plain and len(frames[path]) == 1 and dicom.is_grey(dataset):
                        frames[path][0].plain = plain
                        models[plain.shared] = frames[path][0]
            elif dicom.seems_damaged(path, start):
                raise ReadError("it is truncated, or not DICOM. Copy it again.")
    # A folder is one case, and some anonymisers give each of its files another patient id.
    series = sort_series(headers, by_patient=False).values()
    return [[frame for header in files for frame in frames[header.path]] for files in series]


def read_dicom(
    path: Path, series: int | str | None = None, volume: int | None = None, suv: bool = True
) -> Scan:
    """Read a file or a series in real values, with the frames ordered by position."""
    frames = list_frames(path, series)
    volumes = [frames] if volume is None else volumes_of(frames)
    if not 0 <= (volume or 0) < len(volumes):
        raise ReadError(f"it has no volume {volume}. Give volume= from 0 to {len(volumes) - 1}.")
    frames = volumes[volume or 0]
    first, one_file = frames[0].dataset, frames[0].path == frames[-1].path
    shape = (len(frames), first.Rows, first.Columns)
    check_size(shape)
    # An old multi-frame file has one position, or none, for all its frames.
    in_stored_order = (
        one_file and len(frames) > 1 and "PerFrameFunctionalGroupsSequence" not in first
    )
    steps = None
    if all(frame.is_placed for frame in frames) and not in_stored_order:
        frames, steps = _stack(frames)
    elif not one_file:
        raise ReadError(
            f"its {len(frames)} images lack positions or spacing, so they form no volume. "
            "Pass each file by itself."
        )
    factors = unit = None
    if frames[0].storage.get("Modality") == "PT":
        factors, unit = pet_factors([(frame.dataset, frame.number) for frame in frames], suv)
    values = RealValues(frames, factors)
    storages = [one.storage for one in one_of_each_storage(frames)]
    spacing, source = dicom.pixel_spacing(first, 0)
    fields = {
        "hounsfield": dicom.is_hounsfield(first),
        "spacing_source": source,
        "source": path.absolute(),
        "source_files": _names_within(path, frames),
        "slice_axis": 0,
        "unit": unit,
        "stored_dtype": values.integer_type(),
        "modality": str(first.get("Modality") or "") or None,
        "patient_keys": patient_keys(first),
        "burned_in_text": any(map(dicom.has_burned_in_text, storages)),
    }
    numbers = [(frame.instance[1], frame.number) for frame in frames]
    of_dicom: Any = {"header": frames[0].dataset, "numbered_backwards": numbers != sorted(numbers)}
    of_dicom["sources"] = {
        (frame.instance[0], frame.number + 1): k - (volume or 0)
        for k, some in enumerate(volumes)
        for frame in some
    }
    if spacing is None and len(set(dicom.numbers(first, "PixelAspectRatio", 2) or [1])) > 1:
        note(ReadWarning, NOT_SQUARE)
    if steps is not None and len(frames) > 1 and all(map(dicom.is_grey, storages)):
        values.check()
        of_dicom["fetch"], arrays = values.in_box, {"pixels": no_pixels(shape)}
    else:
        arrays = values.in_box((slice(None),) * 3)
    if first.get("SamplesPerPixel", 1) > 1 and arrays.keys() & {"rgb", "faint_rgb"}:
        fields["white"] = 2.0**first.BitsStored - 1
    pixels = arrays.pop("pixels")
    if steps is not None:
        scan = placed(pixels, np.array(frames[0].position), steps, **fields, **arrays)
        return scan._replace(**of_dicom)
    if len(frames) > 1:
        between = dicom.numbers(first, "SpacingBetweenSlices", 1)
        spacing = [abs(between[0]), *spacing] if between and between[0] and spacing else None
    image = Image(pixels).replace(**arrays)
    image = image.map_arrays(lambda a: a[0] if len(a) == 1 else a, spacing=spacing, **fields)
    return Scan(image, **of_dicom)


def _names_within(path: Path, frames: list[Frame]) -> tuple[str, ...]:
    top = len(path.absolute().parts)
    names = ("/".join(frame.path.absolute().parts[top:]) for frame in frames)
    return tuple(filter(None, dict.fromkeys(names)))


def _stack(frames: list[Frame]) -> tuple[list[Frame], Array]:
    """Sort the frames along their normal, check that they fill a grid, and return its steps."""
    kinds = [(f.storage.Rows, f.storage.Columns) for f in frames]
    planes = np.array([frame.plane_steps() for frame in frames])
    plane, shape = np.median(planes, axis=0), Counter(kinds).most_common(1)[0][0]
    pixel = np.linalg.norm(plane, axis=1).min()
    strays = np.abs(planes - plane).max(axis=(1, 2)) * max(shape) > ROUNDING * pixel
    for frame, kind, stray in zip(frames, kinds, strays, strict=True):
        if stray or kind != shape:
            raise ReadError(
                f"{frame.name} differs from the other slices in size, spacing or orientation. "
                "If it is a localiser, move it out of the folder."
            )
    normal = np.cross(plane[1], plane[0])
    normal /= np.linalg.norm(normal)
    frames = sorted(frames, key=lambda frame: normal @ frame.position)
    if len(frames) == 1:
        return frames, np.vstack([normal, plane])
    positions = np.array([frame.position for frame in frames])
    gaps = np.diff(positions @ normal)
    if gaps.min() < 1e-3:
        k = gaps.argmin()
        raise ReadError(
            f"{frames[k].name} and {frames[k + 1].name} repeat one position: they are copies, or "
            "several phases or echoes. Choose one with volume= or --volume, counted from 0."
        )
    step = (positions[-1] - positions[0]) / len(gaps)
    astray = positions - positions[0] - np.arange(len(frames))[:, None] * step
    if np.abs(astray @ normal).max() > ROUNDING * gaps.mean():
        usual = np.sort(gaps)[(len(gaps) - 1) // 2]
        k = np.abs(gaps - usual).argmax()
        raise ReadError(
            f"the gap between {frames[k].name} and {frames[k + 1].name} is {gaps[k]:.4g} mm, where "
            f"others are {usual:.4g} mm. A slice is missing or the spacing is uneven: restore it, "
            "or keep an evenly spaced part."
        )
    if np.abs(astray @ np.linalg.pinv(plane)).max() > 0.5:
        raise ReadError("its slices shift unevenly within their plane, so they form no grid.")
    return frames, np.vstack([step, plane])  # with gantry tilt, `step` is not along the normal
