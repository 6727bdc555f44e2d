"""A signature as scales of points."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from sktexture.evaluation.nomogram import Scale, make_nomogram
from sktexture.evaluation.results import Evaluation
from sktexture.plots.display import Display, literal, make_axes

_LETTER = 1.15  # about the width of one, in points of the top scale


def nomogram_size(result: Evaluation) -> tuple[float, float]:
    """Return the inches in which the scales can be read."""
    return 9.0, 0.5 * (len(make_nomogram(result).features) + 3) + 0.3


def plot_nomogram(result: Evaluation, *, ax: Any = None) -> Display:
    """Draw a signature as scales, on which a case's prediction can be read with a ruler.

    Find each value on its scale, and read its points on the top scale. A value beyond a scale
    counts as its end. Add the points, and read the prediction under their total. Clinical columns
    are in their own units. The model is the one that was fitted on all cases.

    Parameters
    ----------
    result : Evaluation
        Of `make_signature_pipeline`, for two classes, a value or survival.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    signature_table : The same model as a formula.

    References
    ----------
    Iasonos, Schrag, Raj and Panageas, How to build and interpret a nomogram for cancer prognosis,
    Journal of Clinical Oncology 26 (2008) 1364.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_signature_pipeline(3), skt.simulate_study(10, size=16))
    >>> plot_nomogram(result).ax_.get_yticklabels()[-1].get_text()
    'Probability of grainy'
    """
    features, most, outcome = make_nomogram(result)
    (ax,), display = make_axes(ax, 1, nomogram_size(result))
    totals, shrink = (
        np.asarray(MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(0, most or 1)),
        100 / (most or 1),
    )
    totals = totals[totals <= most]
    scales = [
        Scale("Points", [str(k) for k in range(0, 101, 10)], np.arange(0, 101, 10)),
        *features,
        Scale("Total points", [f"{total:g}" for total in totals], totals * shrink),
        outcome._replace(points=outcome.points * shrink),
    ]
    ax.vlines(range(0, 101, 10), 0, len(features) + 0.4, color="0.92", linewidth=0.8, zorder=0)
    for row, scale in enumerate(scales):
        is_feature = 0 < row <= len(features)
        ends = (scale.points.min(), scale.points.max()) if is_feature else (0, 100)
        ax.hlines(row, *ends, color="C0" if is_feature else "black", linewidth=1.2)
        _mark(ax, row, scale)
    ax.set_yticks(range(len(scales)), [literal(scale.title) for scale in scales], fontsize="small")
    ax.set(xticks=[], xlim=(-9, 106), ylim=(len(scales) - 0.4, -0.6), frame_on=False)
    ax.tick_params(length=0)
    return display


def _mark(ax: Any, row: int, scale: Scale) -> None:
    """Label a scale's ends, then its other marks: above it, or below where there is no room."""
    order = np.argsort(scale.points, kind="stable").tolist()
    taken: dict[int, list[tuple[float, float]]] = {-1: [], 1: []}
    for k in dict.fromkeys([*order[:1], *order[-1:], *order]):
        place, half = scale.points[k], _LETTER * (len(scale.labels[k]) + 1) / 2
        free = [side for side in taken if all(abs(place - x) > half + w for x, w in taken[side])]
        if not free and not scale.is_categorical:
            continue
        side = free[0] if free else min(taken, key=lambda side: len(taken[side]))
        # A category must be named, so it moves aside.
        at = place if free else max(x + w for x, w in taken[side]) + half
        taken[side].append((at, half))
        ax.plot([place, at], [row, row + 0.12 * side], color="0.2", linewidth=0.8)
        placed = {"ha": "center", "va": "bottom" if side < 0 else "top", "fontsize": "x-small"}
        ax.text(at, row + 0.14 * side, literal(scale.labels[k]), **placed)
