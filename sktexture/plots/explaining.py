"""Plots of what a model relies on."""

from typing import Any

import numpy as np

from sktexture.base.parameters import check_count, check_option
from sktexture.evaluation.results import Evaluation, check_result
from sktexture.image import Image
from sktexture.inspection.evidence import explained_class, map_of
from sktexture.inspection.tracing import follow
from sktexture.plots.display import Display, literal, make_axes
from sktexture.plots.images import plot_roi, roi_view

_OPACITY = 0.7  # of the strongest evidence; weaker evidence hides less of the image


def plot_evidence(
    model: Any,
    image: Any,
    *,
    pos_label: Any = None,
    column: Any = None,
    window: tuple[float, float] | None = None,
    ax: Any = None,
) -> Display:
    """Draw `evidence_map` over the image: red speaks for the positive class, and blue against it.

    The outline is that of the ROI that the model measured.

    Parameters
    ----------
    model : fitted estimator
    image : Image, array or path, or one row of a frame
        Of a volume, the slice with the most ROI is shown.
    pos_label : label, optional
        The positive class; by default the same as in `evaluate`.
    column : str, optional
        Which of a row's images to show; by default the first.
    window : (low, high), optional
        The intensities shown as black and white.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    evidence_map : The same as an image, with the formula.

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=32)
    >>> model = skt.make_texture_pipeline().fit(study.images, study.target)
    >>> plot_evidence(model, study.images[0]).ax_.get_title()
    'simulated-000-0'
    """
    return draw_evidence(*evidence_and_image(model, image, pos_label, column), window=window, ax=ax)


def evidence_and_image(
    model: Any, image: Any, pos_label: Any, column: Any
) -> tuple[Image, Image, Any]:
    """Return the map, the image under it with the same ROI, and the class that it speaks for."""
    case, label = follow(model, image, column), explained_class(model, pos_label)
    evidence = map_of(case, label)
    if evidence.roi.all():  # so that a volume shows its middle slice, and no outline
        evidence = evidence.replace(mask=None)
    return evidence, case.given.replace(mask=evidence.mask, padding=None), label


def draw_evidence(
    evidence: Image,
    image: Image,
    label: Any,
    *,
    window: tuple[float, float] | None = None,
    ax: Any = None,
) -> Display:
    """Draw what `evidence_and_image` returns."""
    (ax,), display = make_axes(ax, 1, (4.8, 4))
    plot_roi(image.in_grey(), window=window, ax=ax)  # so that all colour is evidence
    plane = roi_view(evidence)
    limit = float(np.abs(plane.pixels).max()) or 1.0
    shown = ax.imshow(
        np.ma.masked_array(plane.pixels, ~plane.roi),
        cmap="coolwarm",
        vmin=-limit,
        vmax=limit,
        alpha=_OPACITY * np.sqrt(np.abs(plane.pixels) / limit),
        aspect=ax.get_aspect(),
        interpolation="nearest",
    )
    subject = "a higher prediction" if label is None else literal(label)
    display.figure_.colorbar(shown, ax=ax, shrink=0.8, label=f"Evidence for {subject}")
    return display


def plot_importance(
    result: Evaluation, *, by: str = "auto", n_bars: int = 15, ax: Any = None
) -> Display:
    """Draw how far the main metric falls when a feature or a family is shuffled, with intervals.

    Parameters
    ----------
    result : Evaluation
    by : "auto", "family" or "feature", default="auto"
        "auto" shows families if there are several, and more features than bars.
    n_bars : int, default=15
        The most that are shown, from the most important down.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    Evaluation : Its ``importance`` and ``family_importance`` have the numbers.

    References
    ----------
    Breiman, Random forests, Machine Learning 45 (2001) 5.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> plot_importance(result).ax_.get_xlabel()
    'Fall in AUC when the family is shuffled'
    """
    check_result(result, Evaluation)
    check_option(by, "by", ("auto", "family", "feature"))
    check_count(n_bars, "n_bars")
    features, families = result.importance, result.family_importance
    if features is None or families is None:
        raise ValueError("The result has no importance, as its model has no one table of features.")
    if by == "auto":
        by = "family" if len(families) > 1 and len(features) > n_bars else "feature"
    table = (families if by == "family" else features).head(n_bars)
    (ax,), display = make_axes(ax, 1, (6.4, 1.1 + 0.27 * len(table)))
    fall, low, high = table[["importance", "low", "high"]].to_numpy().T
    ax.barh(
        np.arange(len(table)),
        fall,
        xerr=[fall - low, high - fall],
        tick_label=[literal(name) for name in table.index],
        color=np.where(low > 0, "C0", "0.75"),
        error_kw={"ecolor": "0.25", "linewidth": 1},
    )
    ax.axvline(0, color="0.25", linewidth=0.8)
    ax.set(
        xlabel=f"Fall in {result.outcome.main.title} when the {by} is shuffled",
        ylim=(len(table) - 0.4, -0.6),
    )
    return display
