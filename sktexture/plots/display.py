"""What every plot shares."""

import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Display:
    """A finished plot. As in scikit-learn, `figure_` is its figure and `ax_` its axes."""

    figure_: "Figure"
    ax_: Any


def make_axes(
    ax: Any, n_panels: int, size: tuple[float, float], n_columns: int = 4
) -> tuple[list[Any], Display]:
    """Return one axes per panel: new ones, those given, or the given one divided up."""
    n_columns = min(n_columns, n_panels)
    n_rows = -(-n_panels // n_columns)
    if ax is None:
        import matplotlib.pyplot as plt  # slow to import, and chooses a backend

        _, ax = plt.subplots(figsize=(size[0] * n_columns, size[1] * n_rows), layout="constrained")
    axes = list(np.ravel(ax))
    if len(axes) == 1 and n_panels > 1:
        whole = axes[0]
        grid = whole.get_subplotspec().subgridspec(n_rows, n_columns)
        axes = [whole.figure.add_subplot(grid[k]) for k in range(n_panels)]
        whole.remove()
    if len(axes) != n_panels:
        raise ValueError(f"This plot has {n_panels} panels. Pass one ax, or {n_panels}.")
    return axes, Display(axes[0].figure, axes[0] if n_panels == 1 else np.array(axes))


def literal(text: object) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")


def wrapped(text: object, width: int = 42) -> str:
    """Break a user's text into lines. By default they fit along one axis."""
    return literal(textwrap.fill(str(text), width))
