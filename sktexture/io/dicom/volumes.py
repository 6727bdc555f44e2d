"""The phases, echoes or time points of a series that passes each position several times."""

import numpy as np

from sktexture.exceptions import ReadError
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.planes import Frame

_SAME_PLACE_MM = 1e-3
# What orders the frames at one position, with its functional group in an enhanced file.
_ORDERED_BY = [
    ("FrameContentSequence", "TemporalPositionIndex"),
    ("", "TemporalPositionIdentifier"),
    ("", "FrameReferenceTime"),
    ("CardiacSynchronizationSequence", "NominalCardiacTriggerDelayTime"),
    ("", "TriggerTime"),
    ("", "AcquisitionNumber"),
    ("MREchoSequence", "EffectiveEchoTime"),
    ("", "EchoTime"),
    ("MRDiffusionSequence", "DiffusionBValue"),
    ("FrameContentSequence", "DimensionIndexValues"),
]
# What tells volumes apart without giving them an order.
_TOLD_APART_BY = {
    "MRDiffusionSequence": ("DiffusionGradientOrientation", "DiffusionDirectionality"),
    "MRTimingAndRelatedParametersSequence": ("RepetitionTime", "FlipAngle"),
    "MRImageFrameTypeSequence": ("ComplexImageComponent",),
    "CTXRayDetailsSequence": ("KVP",),
    "": ("InversionTime", "EchoNumbers", "ImageType", "ConvolutionKernel", "ContrastBolusAgent"),
}


def by_position(frames: list[Frame]) -> list[list[Frame]]:
    """Group the frames that lie in one plane."""
    normal = np.cross(*frames[0].plane_steps())
    heights = np.array([frame.position for frame in frames]) @ (normal / np.linalg.norm(normal))
    order = np.argsort(heights, kind="stable")
    starts = np.flatnonzero(np.diff(heights[order]) >= _SAME_PLACE_MM) + 1
    return [[frames[k] for k in group] for group in np.split(order, starts)]


def volumes_of(frames: list[Frame]) -> list[list[Frame]]:
    """Divide the frames into their phases, echoes or time points."""
    first = frames[0].dataset
    is_enhanced = "PerFrameFunctionalGroupsSequence" in first
    if frames[0].path == frames[-1].path and not is_enhanced:
        is_cine = "FrameTime" in first or "FrameTimeVector" in first
        places = [frames] if is_cine else [[frame] for frame in frames]
    elif all(frame.is_placed for frame in frames):
        places = by_position(frames)
    else:
        places = [[frame] for frame in frames]
    fullest, barest = max(places, key=len), min(places, key=len)
    if len(barest) < len(fullest):
        raise ReadError(
            f"there are {len(fullest)} images at the position of {fullest[0].name}, but "
            f"{len(barest)} at that of {barest[0].name}. Restore the missing files."
        )
    if len(fullest) == 1:
        return [frames]
    places = [_in_order(place) for place in places]
    kinds = [list(map(_kind, place)) for place in places]
    if all(sorted(one) == sorted(kinds[0]) for one in kinds):  # numbers and times may be jumbled
        wanted = np.argsort(kinds[0], kind="stable").argsort()
        orders = (np.argsort(one, kind="stable")[wanted] for one in kinds)
        places = [[place[k] for k in order] for place, order in zip(places, orders, strict=True)]
    return [list(volume) for volume in zip(*places, strict=True)]


def _kind(frame: Frame) -> str:
    """Return the settings that a frame shares with the rest of its volume."""
    found = []
    for group, keys in _TOLD_APART_BY.items():
        item = dicom.frame_item(frame.dataset, frame.number, group)
        item = (item.get("DiffusionGradientDirectionSequence") or [item])[0]
        found += [item.get(key) for key in keys]
    return str(found)


def _in_order(frames: list[Frame]) -> list[Frame]:
    ranked = {_rank(frame): frame for frame in frames}
    if len(ranked) < len(frames):
        raise ReadError(
            f"nothing tells the order of the images at the position of {frames[0].name}. If they "
            "are copies, keep one."
        )
    return [ranked[rank] for rank in sorted(ranked)]


def _rank(frame: Frame) -> tuple[object, ...]:
    dataset = frame.dataset
    values = [dicom.frame_item(dataset, frame.number, group).get(key) for group, key in _ORDERED_BY]
    return (
        *(() if value in (None, "") else tuple(np.ravel(value).astype(float)) for value in values),
        *(dicom.raw_text(dataset, key) for key in ("AcquisitionDate", "AcquisitionTime")),
        tuple(np.ravel(dataset.get("ImageType") or [])),  # magnitude and phase, water and fat
        int(dataset.get("InstanceNumber") or 0),
        frame.number,
    )
