"""From an image and its mask to a file for each map, and a picture of some."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from tqdm.auto import tqdm

from sktexture.exceptions import ParameterError
from sktexture.features.maps import FeatureMap, feature_maps
from sktexture.features.pyradiomics.extractor import PyRadiomicsExtractor
from sktexture.features.pyradiomics.measuring import around_roi, groups_of, maps_of_case
from sktexture.features.pyradiomics.names import FAMILIES
from sktexture.image import Image
from sktexture.image.arrays import widened
from sktexture.io.disk.files import all_or_nothing
from sktexture.io.writing import write_image
from sktexture.kernels.region import Region
from sktexture.plots.maps import plot_map

PICTURE = "maps.png"
_WRITTEN_WHOLE = 500_000  # pixels, above which a map is cut to the ROI
_MARGIN, _MOST_SHOWN, _COLUMNS = 8, 12, 4


class Maps:
    """The image that maps lie on, their names, and the maps, made as they are asked for."""

    def __init__(self, image: Image, names: list[str], made: Iterable[Image]) -> None:
        self.image, self.names, self.made = image, names, made
        self.ending = ".nii.gz" if image.geometry else ".tif"

    @property
    def files(self) -> list[str]:
        """The names of all that is written."""
        return [*(name + self.ending for name in self.names), PICTURE]

    def write(self, folder: Path, overwrite: bool, verbose: bool) -> int:
        """Write all the files or none, and return how many maps there were."""
        pictured = {
            self.names[k] for k in np.linspace(0, len(self.names) - 1, _MOST_SHOWN, dtype=int)
        }
        figure = Figure(dpi=100, layout="constrained")
        n_columns, n_rows, count = min(len(pictured), _COLUMNS), -(-len(pictured) // _COLUMNS), 0
        figure.set_size_inches(3.8 * n_columns, 3.2 * n_rows)
        with all_or_nothing(folder, overwrite) as draft:
            for one in tqdm(self.made, "Writing", len(self.names), disable=not verbose):
                write_image(
                    one.replace(pixels=one.pixels.astype(np.float32)),
                    draft / f"{one.name}{self.ending}",
                )
                count += 1
                if one.name in pictured:
                    place = sum(
                        name in pictured for name in self.names[: self.names.index(one.name) + 1]
                    )
                    plot_map(one, self.image, ax=figure.add_subplot(n_rows, n_columns, place))
            FigureCanvasAgg(figure).print_png(draft / PICTURE)
        return count


def our_maps(image: Image, tags: list[str], **settings: Any) -> Maps:
    """Plan the maps of `feature_maps`."""
    is_cut = image.geometry is not None and image.pixels.size > _WRITTEN_WHOLE
    box = widened(Region(image).box, _MARGIN if is_cut else image.pixels.shape, image.pixels.shape)

    def made() -> Iterator[Image]:
        for found in feature_maps(image, tags, **settings).values():
            assert isinstance(found, FeatureMap)
            yield found.within(box)

    return Maps(image.crop(box), tags, made())


def pyradiomics_maps(
    extractor: PyRadiomicsExtractor, image: Any, mask: Any, label: int | None
) -> Maps:
    """Plan the maps of a parameter file, which lie on its resampled grid."""
    case, parameters, _ = extractor.prepared(image, mask, label)
    (box, inside), groups = around_roi(case, parameters), groups_of(parameters, case.inside.ndim)
    names = [name for group in groups if group.kind in FAMILIES for name in group.names]
    if not names:
        raise ParameterError("The parameters ask for shape alone, which has no map. Add a class.")
    found = maps_of_case(case, parameters, extractor.threads, extractor.verbose)
    made = (volume.as_image().replace(mask=inside, name=name) for name, volume in found)
    return Maps(case.image.crop(box).as_image(), names, made)
