"""Putting a mask from an image file on the pixels that it was drawn on."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from sktexture.exceptions import ReadError
from sktexture.image import Array, Geometry, Image, as_volume, bounding_box
from sktexture.image.geometry import DrawnMask
from sktexture.io.geometry import ROUNDING, Scan, add_aligned, as_stored, resampled, to_indices

# How a viewer shows the stored pixels, for each EXIF and TIFF orientation.
_SHOWN: dict[int, Callable[[Array], Array]] = {
    2: np.fliplr,
    3: lambda page: page[::-1, ::-1],
    4: np.flipud,
    5: np.transpose,
    6: lambda page: np.rot90(page, -1),
    7: lambda page: page[::-1, ::-1].T,
    8: np.rot90,
}
_UNDONE_BY = {6: 8, 8: 6}  # the others undo themselves
_ATTACH = "attach an array that is in the order of image.pixels with image.replace(mask=...)."


def aligned(mask: Scan, scan: Scan, resample: bool) -> Array:
    """Return the mask's true pixels on the image's grid."""
    if scan.image.geometry is None or mask.image.geometry is None:
        return _by_stored_order(mask, scan)
    if mask.to_qform is not None or scan.to_qform is not None:
        return _by_either_form(mask, scan, resample)
    return _by_geometry(mask.image, scan.image, resample)


def as_drawn(mask: Scan, scan: Scan) -> DrawnMask | None:
    """Return an ROI on its own grid, if that is known and is not the image's."""
    own, images = (
        (one.pixels.shape, one.stored_steps, one.stored_origin) for one in (mask.image, scan.image)
    )
    steps, origin = mask.image.stored_steps, mask.image.stored_origin
    if own == images or not (steps and origin and scan.image.geometry) or mask.to_qform is not None:
        return None
    marked = as_stored(mask.image)[0].pixels
    marked = as_volume(marked) if len(steps) == 3 else marked
    if (box := bounding_box(marked)) is None:
        return None
    return DrawnMask(
        marked[box].copy(), tuple(side.start for side in box), marked.shape, steps, origin
    )


def _by_geometry(mask: Image, image: Image, resample: bool) -> Array:
    roi = np.zeros(image.pixels.shape, bool)
    try:
        add_aligned(mask, image, roi)
    except ReadError:
        if not resample:
            raise
        return resampled(mask, image)
    return roi


def _by_either_form(mask: Scan, scan: Scan, resample: bool) -> Array:
    """Settle a NIfTI file's two placements: nibabel draws by the sform, and ITK by the qform."""
    masks, images = (np.eye(4) if s.to_qform is None else s.to_qform for s in (mask, scan))
    to_sform = np.linalg.inv(images) @ masks
    placements = [mask.image, _moved(mask.image, to_sform)]
    covering = [one for one in placements if _covers(one, scan.image)]
    if len(covering) == 1:
        return _by_geometry(covering[0], scan.image, resample)
    if covering and mask.image.stored_steps and scan.image.stored_steps:
        # The forms mirror each other. A mask is saved in the order of the image it was drawn on.
        for placement, move in zip(placements, [np.eye(4), to_sform], strict=True):
            steps = np.array(mask.image.stored_steps) @ move[:3, :3].T
            if np.allclose(steps[-2:], scan.image.stored_steps[-2:], atol=1e-3):
                return _by_geometry(placement, scan.image, resample)
    roi = _by_geometry(placements[0], scan.image, resample)
    other = roi
    with suppress(ReadError):
        other = _by_geometry(placements[1], scan.image, resample)
    if not np.array_equal(roi, other):
        raise ReadError("it fits in two places. Make the sform and the qform agree.")
    return roi


def _moved(image: Image, affine: Array) -> Image:
    assert image.geometry is not None
    steps = np.array(image.geometry.directions) * np.array(image.spacing)[:, None]
    steps = steps @ affine[:3, :3].T
    spacing = np.linalg.norm(steps, axis=1)
    origin = affine[:3] @ [*image.geometry.origin, 1]
    geometry = Geometry(tuple(origin), tuple(map(tuple, steps / spacing[:, None])))
    return image.replace(spacing=spacing, geometry=geometry)


def _covers(mask: Image, image: Image) -> bool:
    """Whether two grids have the same number of pixels and the same centre."""
    assert mask.geometry is not None
    middle = mask.geometry.moved((np.array(mask.pixels.shape) - 1) / 2 * mask.spacing).origin
    shape = np.array((1, *image.pixels.shape)[-3:])
    is_centred = np.abs(to_indices(image, np.array(middle)) - (shape - 1) / 2).max() <= ROUNDING
    return bool(is_centred) and mask.pixels.size == image.pixels.size


def _by_stored_order(mask: Scan, scan: Scan) -> Array:
    roi, shape = mask.image.pixels, scan.image.pixels.shape
    if scan.orientation_tag != mask.orientation_tag:
        roi = _by_orientation_tags(roi, mask.orientation_tag, scan.orientation_tag, shape)
    if mask.plane is not None and scan.plane is not None:
        roi = _turned_in_plane(roi, mask.plane, scan.plane, shape)
    if roi.shape != shape:
        raise ReadError("its shape is not the image's. Give the mask drawn on this image.")
    if any(one.reordered or one.numbered_backwards for one in (scan, mask)):
        raise ReadError(
            "only one of it and the image states its orientation, and that one had to be turned, "
            f"so their axes may not match. Save both as NIfTI or NRRD, or {_ATTACH}"
        )
    if (mask.rows_in_doubt and scan.header) or (scan.rows_in_doubt and mask.header):
        raise ReadError(
            "the NIfTI file cannot be placed on the DICOM image, and converters such as dcm2niix "
            "reverse the order of the rows. Pass the NIfTI image that the mask was drawn on, or "
            + _ATTACH
        )
    return roi


def _turned_in_plane(roi: Array, of_mask: Array, of_image: Array, shape: tuple[int, ...]) -> Array:
    """Flip and swap the axes of a 2-D mask, if it then covers the image."""
    pointing = [p[:-1] / np.linalg.norm(p[:-1], axis=1)[:, None] for p in (of_mask, of_image)]
    if of_mask.shape == of_image.shape and np.array_equal(*np.round(pointing)):
        return roi
    if of_mask.shape == of_image.shape == (3, 2):
        to_image = np.linalg.inv(of_image[:2])
        turn = of_mask[:2] @ to_image
        middle = (np.array(roi.shape) - 1) / 2 @ turn + (of_mask[2] - of_image[2]) @ to_image
        is_centred = np.abs(middle - (np.array(shape) - 1) / 2).max() <= ROUNDING
        if is_centred and np.abs(turn - turn.round()).max() * max(shape) <= ROUNDING:
            signs = turn.round().sum(axis=0).astype(int)
            return roi.transpose(np.abs(turn).argmax(axis=0))[:: signs[0], :: signs[1]]
    raise ReadError(f"its axes are not the image's. Save both alike, or {_ATTACH}")


def _by_orientation_tags(roi: Array, of_mask: int, of_image: int, shape: tuple[int, ...]) -> Array:
    """Some programs draw on the picture as it is shown, and others as it is stored."""

    def turn(page: Array) -> Array:
        shown = _SHOWN.get(of_mask, np.asarray)(page)
        return _SHOWN.get(_UNDONE_BY.get(of_image, of_image), np.asarray)(shown)

    turned = turn(roi) if roi.ndim == 2 else np.stack([turn(page) for page in roi])
    if turned.shape != roi.shape:
        return turned if turned.shape == shape else roi
    if roi.shape == shape and not np.array_equal(turned, roi):
        raise ReadError(
            f"the image and the mask have the orientation tags {of_image} and {of_mask}, so it may "
            "have been drawn on the picture as shown or as stored. Save both without the tag, and "
            "check that they match."
        )
    return roi
