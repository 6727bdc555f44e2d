"""Choosing the ROI among the labels of a mask file."""

from collections.abc import Sequence

import numpy as np

from sktexture.exceptions import ReadError
from sktexture.image import Array, bounding_box

Label = float | str | Sequence[float | str] | None
_LISTED = 20


def choose(options: dict[float, str], label: Label) -> list[float]:
    """Return the numbers that `label` asks for, given each option's number and name."""
    if label is None and len(options) <= 1:
        return list(options)
    listing = ", ".join(
        f"{number:.10g} ({name!r})" if name else f"{number:.10g}"
        for number, name in list(options.items())[:_LISTED]
    ) + " and more" * (len(options) > _LISTED)
    if label is None:
        is_like_a_scan = len(options) > _LISTED and not any(options.values())
        swap = is_like_a_scan * (
            " So many suggest a scan: are the image and the mask swapped? If it is a mask with a "
            "soft edge, threshold it."
        )
        raise ReadError(
            f"it holds {len(options)} labels: {listing}.{swap} Choose with label= in "
            "read_image, mask_label= in load_study, or --mask-label. For several, join "
            "them with commas."
        )
    chosen = []
    for wanted in np.ravel(np.array(label, dtype=object)):
        text = str(wanted).strip()
        by_name = [n for n, name in options.items() if name == wanted] or [
            n
            for n, name in options.items()
            if isinstance(wanted, str) and name.strip().casefold() == text.casefold()
        ]
        matches = by_name or [n for n in options if text in (f"{n:.10g}", f"{n:.10g}.0")]
        if not matches and "," in text:
            matches = choose(options, text.split(","))
        elif len(matches) != 1:
            problem = "several labels named" if matches else "no label"
            raise ReadError(f"it has {problem} {text!r}. It holds: {listing or 'nothing'}.")
        chosen += matches
    return chosen


def roi_of(labels: Array, label: Label) -> Array:
    """Return the pixels of a label map that have the chosen value, or its only non-zero value."""
    roi = labels != 0
    box = bounding_box(roi) or (slice(1),) * roi.ndim
    labels = labels[box]
    if labels.dtype.kind == "f":
        if not np.isfinite(labels).all():
            raise ReadError("it holds NaN or infinity. Save it with 0 outside the ROI.")
        rounded = labels.round()
        if np.abs(labels - rounded).max() < 1e-3 and rounded.any():  # scaled storage blurs integers
            labels = rounded
    marked = labels[labels != 0]
    present = np.unique(marked[:1] if (marked == marked[:1]).all() else marked).tolist()
    if present == [255] and str(label) == "1":  # a binary mask, as pictures store it
        label = 255
    roi[box] = False
    for value in choose(dict.fromkeys(present, ""), label):
        roi[box] |= labels == value
    return roi
