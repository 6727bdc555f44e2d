"""The rules by which one column of images is settled, and by which a case does not fit it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NotRequired, TypedDict, TypeVar

import numpy as np

from sktexture.base.transformer import ExampleImage
from sktexture.image import SAME_SIZE, Array
from sktexture.image.colour import is_colour_study, usual_white
from sktexture.image.geometry import with_axis_moved
from sktexture.image.summary import Summary
from sktexture.kernels.filters.resampling import as_meant
from sktexture.preprocessing.terms import modality_term, unit_term

Vote = TypeVar("Vote")
Sizes = tuple[float, ...]

_ALIKE = 0.01  # sizes this close are not worth the blur of resampling
_LADDER = np.array([1, 1.5, 2, 3, 5, 7, 10])
_THICK = 4.5  # slices of more pixels than this are not interpolated between
# A size this many times off is a slip of unit, or a header's placeholder.
_ABSURD_PIXEL, _ABSURD_SLICE = 8, 25
_HIGHEST_SUV = 200  # no ROI has such a mean, and nearly all in Bq/ml exceed it
_QUORUM = 0.25  # of the images must state a unit, depth or modality for it to be the cohort's
_FAR_BRIGHTER = 500  # Hounsfield units; stored CT values lie about 1000 higher
_ALL_GREY = "Leave them out, or fit a model on brightness alone, with ChannelSelector() first."


class Settled(TypedDict):
    """What a column's training images have in common. None means that they do not tell."""

    ndim: int
    masks: bool
    spacing: Sizes | None
    typical_spacing: Sizes | None
    hounsfield: bool | None
    brightest_mean: float | None
    eight_bit: bool | None
    modality: str | None
    unit: str | None
    colour: NotRequired[bool]  # a grey model of an older file lacks it
    white: NotRequired[float | None]


class Misfit(NamedTuple):
    """How a case differs from the others, and what to do about it."""

    what: str
    fix: str
    is_of_unit: bool = False


def settle(summaries: Sequence[Summary], spacing: Any) -> Settled:
    """Take each setting from the majority of the images."""
    ndim = 3 if _most([len(summary.shape) == 3 for summary in summaries]) else 2
    alike = [summary for summary in summaries if len(summary.shape) == ndim]
    sizes = np.array([_by_slices(summary) for summary in alike if summary.spacing])
    medians = np.median(sizes, axis=0).tolist() if 2 * len(sizes) >= len(alike) else None
    target = None
    if not isinstance(spacing, str):
        target = None if spacing is None else tuple(float(size) for size in np.ravel(spacing))
    elif medians:
        target = _choose_spacing(sizes) if spacing == "auto" else tuple(map(as_meant, medians))
    hounsfield = _stated([summary.hounsfield for summary in summaries])
    brightest = round(float(np.quantile([summary.mean for summary in summaries], 0.9)), -2)
    return Settled(
        ndim=ndim,
        masks=not _most([not summary.has_mask for summary in summaries]),
        spacing=target,
        typical_spacing=tuple(_rounded(size, 2) for size in medians) if medians else None,
        hounsfield=hounsfield,
        brightest_mean=brightest if hounsfield else None,
        eight_bit=_stated([summary.byte_scale for summary in summaries]),
        modality=_stated([modality_term(summary.modality) for summary in summaries]),
        unit=_stated([unit_term(summary.unit) for summary in summaries]),
        colour=is_colour_study([summary.is_colour for summary in summaries]),
        white=usual_white([summary.white for summary in summaries if summary.is_colour]),
    )


def _choose_spacing(sizes: Array) -> Sizes:
    """Return a size for cubic voxels or, for 2-D images and thick slices, two for square pixels."""
    pixel = np.sqrt(sizes[:, -2:].prod(axis=1))
    if sizes.shape[1] == 3 and np.median(sizes[:, 0] / pixel) > _THICK:
        sizes = sizes[:, 1:]
    median = float(np.median(np.exp(np.log(sizes).mean(axis=1))))
    size = _rounded(median, 3)
    if not _most([bool((abs(size_of / size - 1) <= _ALIKE).all()) for size_of in sizes]):
        rungs = _LADDER * 10.0 ** math.floor(math.log10(median))
        size = _rounded(rungs[abs(np.log(rungs / median)).argmin()], 2)
    return (size,) * sizes.shape[1]


def target_spacing(old: Sizes, slice_axis: int, settled: Sizes, is_learned: bool) -> Sizes:
    """Return a settled spacing per array axis. A learned one starts across the slices."""
    if len(settled) == 1:
        return settled * len(old)
    if len(old) == 2 or (len(settled) == 3 and not is_learned):
        return settled
    across = settled[0] if len(settled) == 3 else old[slice_axis]
    plane = settled[-2:]
    return (*plane[:slice_axis], across, *plane[slice_axis:])


def needs_resampling(summary: Summary, settled: Settled, spacing: Any) -> bool:
    """Whether a case that fits is not yet at the settled spacing."""
    if summary.spacing is None or settled["spacing"] is None:
        return False
    is_learned = isinstance(spacing, str)
    new = target_spacing(summary.spacing, summary.slice_axis, settled["spacing"], is_learned)
    tolerance = _ALIKE if is_learned and spacing == "auto" else SAME_SIZE
    return len(new) != len(summary.spacing) or any(
        abs(old / size - 1) > tolerance for old, size in zip(summary.spacing, new, strict=True)
    )


def misfits(summary: Summary, settled: Settled, spacing: Any) -> Iterator[Misfit]:
    """Yield each way in which a case differs from what was settled."""
    if len(summary.shape) != settled["ndim"]:
        yield Misfit(
            f"{len(summary.shape)}-D, where the model is for {settled['ndim']}-D images",
            "Leave them out, or take one slice of each volume with LargestSliceSelector.",
        )
    else:
        yield from _spacing_misfits(summary, settled, spacing)
    if settled["masks"] and not summary.has_mask:
        yield Misfit("No mask, where the model measures within masks", "Give each image its mask.")
    if summary.has_mask and not settled["masks"]:
        yield Misfit(
            "A mask, where the model measures whole images",
            "Give masks for all images, the training ones included, or for none.",
        )
    if summary.is_colour is False and settled.get("colour"):
        yield Misfit("Grey, where the model is for colour pictures", _ALL_GREY)
    if summary.is_colour and not settled.get("colour"):
        yield Misfit("In true colour, where the model is for grey images", _ALL_GREY)
    yield from _unit_misfits(summary, settled)


def _spacing_misfits(summary: Summary, settled: Settled, spacing: Any) -> Iterator[Misfit]:
    typical = settled["typical_spacing"]
    fix = (
        "State the spacing of the files that lack one, with load_study(spacing=...) or --spacing, "
        "or work in pixels, with spacing=None or --resample 0."
    )
    if summary.spacing is None:
        if settled["spacing"]:
            yield Misfit("No pixel spacing, where the model needs one", fix)
    elif typical is None:
        if isinstance(spacing, str):
            yield Misfit("A pixel spacing, where most training images have none", fix)
    else:
        limits = (_ABSURD_SLICE, _ABSURD_PIXEL, _ABSURD_PIXEL)[-len(typical) :]
        if (abs(np.log(np.divide(_by_slices(summary), typical))) > np.log(limits)).any():
            yield Misfit(
                f"A spacing far from the usual {_in_millimetres(typical)}",
                "Correct the spacing in the files (is it in mm?), or leave them out.",
            )


def _unit_misfits(summary: Summary, settled: Settled) -> Iterator[Misfit]:
    brightest = settled["brightest_mean"]
    if _differ(modality := modality_term(summary.modality), modality_term(settled["modality"])):
        what = f"Modality {modality}, where the model is for {settled['modality']}"
        yield Misfit(what, "Leave them out, or give each modality a column of its own.", True)
    elif _differ(unit := unit_term(summary.unit), unit_term(settled["unit"])):
        what = f"In {unit}, where the model is for {settled['unit']}"
        yield Misfit(what, "Read all PET images as SUV, or all in one stored unit.", True)
    elif settled["unit"] == "SUV" and summary.unit is None and summary.mean > _HIGHEST_SUV:
        yield Misfit("Far too bright for SUV, which the model is for", "Convert it to SUV.", True)
    elif _differ(summary.byte_scale, settled["eight_bit"]):
        what = (
            "8-bit, where the model is for images of more bits"
            if summary.byte_scale
            else "Not on the scale of 0 to 255, where the model is for 8-bit images"
        )
        yield Misfit(what, "Export all images in the same way, at one bit depth.", True)
    elif _differ(summary.hounsfield, settled["hounsfield"]):
        what = (
            "In Hounsfield units, where the model is for another unit"
            if summary.hounsfield
            else "Not in Hounsfield units, where the model is for them"
        )
        yield Misfit(what, "Convert all images to one unit.", True)
    elif (
        brightest is not None
        and not (summary.hounsfield or summary.has_negatives)
        and summary.mean > brightest + _FAR_BRIGHTER
    ):
        yield Misfit(
            "Far too bright for Hounsfield units, which the model is for",
            "Convert all images to one unit; stored CT values need their rescale intercept.",
            True,
        )


def example(settled: Settled) -> ExampleImage:
    """Describe an image that fits."""
    sizes = settled["typical_spacing"]
    return ExampleImage(
        ndim=settled["ndim"],
        masks=settled["masks"],
        spacing=sizes and tuple(1.1 * size for size in sizes),
        eight_bit=settled["eight_bit"],
        hounsfield=settled["hounsfield"],
        colour=settled.get("colour", False),
    )


def in_words(settled: Settled) -> dict[str, str]:
    """Describe what was settled, for a reader."""
    spacing, typical = settled["spacing"], settled["typical_spacing"]
    if spacing is None:
        size = "as acquired, not resampled" if typical else "unknown, so lengths are in pixels"
    else:
        size = _in_millimetres(spacing * settled["ndim"] if len(spacing) == 1 else spacing)
        if (len(spacing), settled["ndim"]) == (2, 3):
            size += " within the slices, which stay as acquired"
    units = {True: "Hounsfield units", False: "not Hounsfield units", None: "not stated"}
    depths = {True: "8-bit", False: "more than 8 bits", None: "not settled"}
    return {
        "Dimensions": f"{settled['ndim']}-D",
        "Spacing": size,
        "Unit": settled["unit"] or units[settled["hounsfield"]],
        "Bit depth": depths[settled["eight_bit"]],
        "Modality": settled["modality"] or "not stated",
        "Masks": "required" if settled["masks"] else "none: whole images are measured",
    } | ({"Colour": "required"} if settled.get("colour") else {})


def _most(votes: list[bool]) -> bool:
    return 2 * sum(votes) > len(votes)


def _stated(votes: list[Vote | None]) -> Vote | None:
    """Return the commonest vote, if enough images cast it. The order of the cases breaks no tie."""
    counts = Counter(vote for vote in votes if vote is not None)
    winner = max(sorted(counts, key=str), key=counts.__getitem__, default=None)
    return winner if winner is not None and counts[winner] >= _QUORUM * len(votes) else None


def _differ(found: object, settled: object) -> bool:
    return found is not None and settled is not None and found != settled


def _by_slices(summary: Summary) -> Sizes:
    return with_axis_moved(summary.spacing or (), summary.slice_axis, 0)


def _rounded(size: float, digits: int) -> float:
    return float(f"{size:.{digits}g}")


def _in_millimetres(sizes: Sizes) -> str:
    return " x ".join(f"{size:.4g}" for size in sizes) + " mm"
