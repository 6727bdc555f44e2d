"""What the page shows of a model's habitats."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sktexture.base.inputs import image_columns, take_rows
from sktexture.base.wrappers import split_first, walk
from sktexture.evaluation.results import Evaluation
from sktexture.features.habitats import HabitatExtractor
from sktexture.image import Image
from sktexture.plots.maps import HABITAT_COLOURS, plot_map
from sktexture.plots.obscuring import obscured
from sktexture.report.figures import picture


def habitats_part(result: Evaluation, pictures: bool) -> dict[str, Any] | None:
    """Describe each habitat, and picture the case that has most of it."""
    if (extractor := _fitted_in(result.estimator)) is None:
        return None
    shown: dict[int, tuple[str, str]] = {}
    table = extractor.describe()
    for k in table.index if result.features is not None else ():
        shares = pd.DataFrame(result.features).filter(regex=f"habitat_{k}_share$").iloc[:, 0]
        table.loc[k, "share"] = shares.mean()
        row = int(shares.drop(index=list(shown)).idxmax()) if len(shares) > len(shown) else None
        if pictures and row is not None and (drawn := _pictured(result, extractor, row)):
            shown[row] = (
                f"{result.cohort.place(row).capitalize()}: {shares[row]:.0%} is habitat {k}",
                drawn,
            )
    return {
        "table": table,
        "colours": np.resize(HABITAT_COLOURS, len(table)).tolist(),
        "own_scale": [name for name, scale in extractor.scales_.items() if scale is None],
        "n_images": len(extractor.scales_),
        "pictures": list(shown.values()),
    }


def _fitted_in(model: Any) -> HabitatExtractor | None:
    parts = (part for part, _ in walk(model) if isinstance(part, HabitatExtractor))
    return next((part for part in parts if hasattr(part, "centres_")), None)


def _pictured(result: Evaluation, extractor: HabitatExtractor, row: int) -> str | None:
    model, X = result.estimator, take_rows(result.cohort.X, np.array([row]))
    while (split := split_first(model)) and _fitted_in(split.first) is None:
        model, X = split.rest, split.first.transform(X)
    given = [column[0] for column in image_columns(X).values()]
    case = dict(zip(extractor.layout_["images"], given, strict=True))
    image = next(one for name in extractor.scales_ if (one := case[name])).load()
    if image.burned_in_text:
        return None
    labels = extractor.habitats(case)
    under = obscured(image)
    # Each habitat is blurred by itself, since letters could show in their borders.
    shares = [
        obscured(_as_map(image, labels.pixels == k), is_map=True).pixels
        for k in extractor.describe().index
    ]
    coarse = under.replace(pixels=(np.argmax(shares, axis=0) + 1).astype(np.uint8))
    return picture(partial(plot_map, coarse, under, n_labels=len(shares)), (3.0, 2.5))


def _as_map(image: Image, marked: Any) -> Image:
    return image.replace(pixels=marked.astype(np.float32))
