"""`check_study`: the cases that a person should look at before a study."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktexture.base.inputs import image_columns, place_of
from sktexture.base.parameters import check_kind
from sktexture.datasets.inspecting import ALWAYS_A_FAULT, Inspection, inspect_image
from sktexture.datasets.study import Study
from sktexture.execution.parallel import Attempt, attempt_anything, map_images
from sktexture.image import Array, Image
from sktexture.image.colour import is_colour_study
from sktexture.image.lazy import with_colour_settled

Seen = Mapping[int, Inspection]  # by the case's position
Found = Iterator[tuple[int, str]]
_FEWEST_TO_COMPARE = 5
_FAR_OFF = 3  # times the usual pixel size, or range of intensities
_FAR_SMALLER, _DEVIATIONS = 30, 5
# By how much a copy must fit better. The less clear the study's edges, the more it takes.
_LEAST_GAP, _CLEAR_FIT, _BLIND = 0.2, 0.85, 0.4
_NO_EDGES = (
    "Many outlines follow no clear edge. Either the lesions have none, as often in ultrasound, or "
    "many masks are misplaced. Only a look at the pictures can tell."
)


class Findings(NamedTuple):
    """The problems of each case, by its position, and what is to be said of all."""

    problems: dict[int, str]
    remarks: list[str]


def check_study(study: Study, *, n_jobs: int | None = None, verbose: bool = False) -> pd.DataFrame:
    r"""Name the cases whose image or mask is doubtful. It needs no outcome, and stops at no case.

    Masks may be empty, full, inverted, tiny, in stray pieces, in air or padding, repeated, or off
    their lesion. Images may be unreadable, blank, clipped, copies, or unlike the rest.

    An outline's fit is :math:`\sum \nabla I \cdot \nabla M / \sum |\nabla I| |\nabla M|` of the
    smoothed image and mask. A mask is off its lesion if a moved or mirrored copy fits clearly
    better. Where lesions have no clear edge, that finds little, and a remark says so.

    Parameters
    ----------
    study : Study
        Load it with ``check_files=False`` to go on past missing files.
    n_jobs : int, optional
        The number of cores.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    DataFrame
        One row per case: its ``id``, and its ``problem``, which is "" for a sound case.
        ``attrs["remarks"]`` lists what holds for most cases, and so singles out none.

    See Also
    --------
    load_study, plot_roi

    Examples
    --------
    >>> from sktexture import simulate_study
    >>> study = simulate_study(4)
    >>> study.X.loc[2, "image"] = study.images[2].replace(mask=study.images[2].pixels < 0)
    >>> check_study(study).query("problem != ''").values.tolist()
    [['simulated-001-0', 'The mask is empty.']]
    """
    check_kind(study, "study", Study, "what load_study returned")
    findings, _ = check_images(
        image_columns(study.X), study.groups, study.get("rows"), n_jobs, verbose
    )
    return as_table(study.ids, findings)


def as_table(ids: Array, findings: Findings) -> pd.DataFrame:
    """Return a row for each case."""
    table = pd.DataFrame(
        {"id": ids, "problem": [findings.problems.get(k, "") for k in range(len(ids))]}
    )
    table.attrs["remarks"] = findings.remarks
    return table


def check_images(
    columns: Mapping[str, Sequence[Image | None]],
    patients: Array | None,
    rows: Array | None,
    n_jobs: int | None = None,
    verbose: bool = False,
    draw: Callable[[Image], bytes] | None = None,
) -> tuple[Findings, dict[int, list[bytes]]]:
    """Read each image once. Return the findings, and each case's pictures if there is a `draw`."""
    seen: dict[str, dict[int, Inspection]] = {name: {} for name in columns}
    errors: dict[int, list[str]] = defaultdict(list)
    pictures: dict[int, list[bytes]] = defaultdict(list)
    look = partial(attempt_anything, partial(_look, draw))
    for name, column in columns.items():
        present = {k: image for k, image in enumerate(column) if image is not None}
        progress = "Checking" if verbose else None
        images = list(present.values())
        read = partial(map_images, look, n_jobs=n_jobs, progress=progress)
        tried = with_colour_settled(read, images, _vote) if images else []
        for k, one in zip(present, tried, strict=True):
            if one.error:
                errors[k].append(f"It cannot be read: {' '.join(one.error.split())}")
            else:
                seen[name][k] = one.result[0]
                pictures[k] += one.result[1:]
    problems, remarks = judged(seen, patients, rows)
    for k, texts in errors.items():
        problems[k] = " ".join([*texts, problems.get(k, "")]).strip()
    return Findings(problems, remarks), pictures


def _vote(tried: Attempt) -> bool | None:
    return None if tried.error else tried.result[0].is_colour


def _look(draw: Callable[[Image], bytes] | None, image: Image) -> list[Any]:
    return [inspect_image(image), *([draw(image)] if draw else [])]


def judged(columns: Mapping[str, Seen], patients: Array | None, rows: Array | None) -> Findings:
    """Compare the cases. What over half of them share singles out none, and becomes a remark."""
    problems, remarks = defaultdict(list), []
    for name, seen in columns.items():
        where = f"{name}: " * (len(columns) > 1)
        found = [(k, fault) for k, one in seen.items() for fault in one.faults]
        counts = Counter(fault for _, fault in found)
        usual = [text for text, n in counts.items() if n > len(seen) / 2 >= _FEWEST_TO_COMPARE]
        usual = [text for text in usual if text not in ALWAYS_A_FAULT]
        remarks += [f"{where}In {counts[text]} of {len(seen)} cases: {text}" for text in usual]
        found = [(k, fault) for k, fault in found if fault not in usual]
        # A mask that has such a fault fits no edge either, and need not be named twice.
        sound = {k: one for k, one in seen.items() if set(one.faults) <= set(usual)}
        found += _repeats(seen, patients, rows)
        is_colour = is_colour_study([one.is_colour for one in seen.values()])
        other = f"It is {'grey' if is_colour else 'in colour'}, unlike most images."
        found += [(k, other) for k, one in seen.items() if one.is_colour is (not is_colour)]
        if any(one.mask_key for one in seen.values()):
            bare = [k for k, one in sound.items() if not one.mask_key]
            found += [(k, "It has no mask, though other cases have one.") for k in bare]
        if len(seen) >= _FEWEST_TO_COMPARE:
            found += [*_unlike_the_rest(sound), *_misplaced(sound, remarks, where)]
        for k, text in found:
            problems[k].append(where + text)
    return Findings({k: " ".join(problems[k]) for k in sorted(problems)}, remarks)


def _repeats(seen: Seen, patients: Array | None, rows: Array | None) -> Found:
    for k, other in _twins({k: one.pixels_key for k, one in seen.items()}):
        is_of_another = patients is not None and patients[k] != patients[other]
        if is_of_another or seen[k].mask_key == seen[other].mask_key:
            yield k, f"The image is a copy of that of {place_of(rows, other)}."
    masks = _twins({k: one.mask_key for k, one in seen.items() if one.mask_key})
    if len(masks) > len(seen) / 2:
        return  # boxes of one size, or a mask that a patient's views share
    for k, other in masks:
        is_of_another = patients is None or patients[k] != patients[other]
        if is_of_another and seen[k].pixels_key != seen[other].pixels_key:
            yield k, f"The mask is the same as that of {place_of(rows, other)}."


def _twins(keys: Mapping[int, str]) -> list[tuple[int, int]]:
    """Pair each case whose key is repeated with the first other case that has it."""
    groups = defaultdict(list)
    for k, key in keys.items():
        groups[key].append(k)
    return [
        (k, first if k != first else others[0])
        for first, *others in groups.values()
        if others
        for k in (first, *others)
    ]


def _unlike_the_rest(seen: Seen) -> Found:
    table = pd.DataFrame(list(seen.values()), list(seen), Inspection._fields)
    if table.empty:
        return
    low, high = (table["levels"].str[k].astype(float) for k in (0, 1))
    span, sizes = high - low, table["pixel_size"].astype(float)
    has_mask = table["mask_key"].notna()
    areas = (table["roi_pixels"].astype(float) * sizes.fillna(1) ** 2)[has_mask]
    shift = (low + high - (low + high).median()).abs() / 2
    doubts = {
        "It has other dimensions than most images.": table["ndim"] != table["ndim"].mode()[0],
        "It states no pixel size, unlike most images.": sizes.isna() & (sizes.notna().mean() > 0.5),
        "Its pixel size is far from the others'.": _is_far(sizes, _FAR_OFF, 0),
        "Its intensities are far from the others'.": _is_far(
            span.clip(1e-12), _FAR_OFF, _DEVIATIONS
        )
        | (shift > max(span.median() / 2, _DEVIATIONS * 1.5 * shift.median())),
        "The mask is tiny beside the others.": _is_far(areas, _FAR_SMALLER, 3)
        & (areas < areas.median()),
    }
    for text, is_odd in doubts.items():
        yield from ((k, text) for k in is_odd.index[is_odd])


def _is_far(values: pd.Series, times: float, deviations: float) -> pd.Series:
    """Mark what is some `times` off the median, and also some robust standard deviations."""
    off = np.log(values / values.median()).abs() if values.count() else values
    return off > max(np.log(times), deviations * 1.5 * off.median() if values.count() else 0)


def _misplaced(seen: Seen, remarks: list[str], where: str) -> Found:
    fits = {k: one.fit for k, one in seen.items() if one.fit and any(one.fit)}
    if not fits:
        return
    own, highest, lowest = np.array(list(fits.values())).T
    if np.median(own) < 0:  # the lesions are dark
        own, highest, lowest = -own, -lowest, -highest
    # A lesion may be of the other kind, if no copy of either kind fits as well.
    gaps = np.where(-own > np.maximum(highest, -lowest), 0, highest - own)
    of_most = np.percentile(gaps, 80, method="lower")
    limit = max(_LEAST_GAP + 1.4 * max(of_most, 0), _CLEAR_FIT - np.median(own))
    if limit > _BLIND:
        remarks.append(where + _NO_EDGES)
    text = "The mask may be off its lesion: a moved or mirrored copy fits an edge far better."
    yield from ((k, text) for k, gap in zip(fits, gaps, strict=True) if gap > limit)
