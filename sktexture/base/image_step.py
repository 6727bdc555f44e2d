"""The base class of the steps from images to images."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sktexture.base.declaring import declare
from sktexture.base.inputs import as_column
from sktexture.base.transformer import PerImageTransformer
from sktexture.exceptions import StepError
from sktexture.image import Array, Image

# The fields of an image whose pixels are no longer what the scanner measured.
NO_UNIT: dict[str, Any] = {"hounsfield": False, "source": None, "modality": None, "unit": None}


@declare()
class ImageStep(PerImageTransformer):
    """Base class of the steps that turn images into images.

    A subclass writes `apply`, and gets every form of X, workers, the cache, and errors that name
    the case. As it stands, the step changes nothing.

    Parameters
    ----------
    %(running)s

    See Also
    --------
    FunctionStep : The same from a plain function.

    Examples
    --------
    >>> class Negative(ImageStep):
    ...     def apply(self, image):
    ...         return image.replace(pixels=-image.pixels)
    >>> Negative().fit_transform([[[1, 2]]])[0, 0].pixels
    array([[-1, -2]])
    """

    #: Whether new pixels are still in the input's unit. If not, the result no longer claims to be
    #: in Hounsfield units or of its modality, and is not written under its source's DICOM header.
    keeps_unit = False

    def apply(self, image: Image) -> Image:
        """Return the result for one loaded image."""
        return image

    def reach(self, image: Image) -> ArrayLike:
        """Return how many pixels away, in all or per axis, a pixel's result can draw on others."""
        return np.inf

    def transform(self, X: Any) -> Array:
        """Apply the step to each image.

        Parameters
        ----------
        X : sequence of Image, array or path
            The images. They are not changed.

        Returns
        -------
        object array of Image, of shape (n_images, 1)
        """
        batch = self._read_fitted(X)
        images = self._transform_images(batch.images)
        if batch.table_width is None:
            return as_column(images)
        table = np.full((len(images), batch.table_width), np.nan)
        for row, image in zip(table, images, strict=True):
            image = image.load()
            row[: image.pixels.size] = np.where(image.roi, image.pixels, np.nan)
        return table

    def _transform_images(self, images: list[Image]) -> list[Image]:
        return self.map(self.transform_one, images)

    def transform_one(self, image: Image) -> Image:
        """Return `apply` of one loaded image, checked, and with its name and unit put right."""
        result = self.apply(image)
        if not isinstance(result, Image):
            raise StepError(
                f"{type(self).__name__} gave {type(result).__name__}, not an Image. Return "
                "image.replace(pixels=...) or image.replace(mask=...)."
            )
        inherited = ("name", "patient_keys", "burned_in_text")
        changes = {
            f: getattr(image, f) for f in inherited if getattr(image, f) and not getattr(result, f)
        }
        if not (self.keeps_unit or np.may_share_memory(result.pixels, image.pixels)):
            changes |= NO_UNIT
        return result.replace(**changes) if changes else result

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the name of the image column: the input's, or "image"."""
        return self._checked_input_names(input_features)
