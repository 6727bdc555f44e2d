"""The template of the steps that take whole cases: several images, and other columns."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self, TypeGuard, runtime_checkable

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sktexture.base.inputs import CaseFrame, Layout, read_cases, read_cases_like
from sktexture.base.transformer import PerImageTransformer, Result
from sktexture.exceptions import SktextureError
from sktexture.execution.store import check_memory
from sktexture.image import Image
from sktexture.image.lazy import Reach
from sktexture.image.loaded import case_name


class CaseTransformer(PerImageTransformer):
    """A transformer of any X of images, or of a frame with columns of images and other columns."""

    layout_: Layout

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, and learn from the training cases what the step needs.

        Parameters
        ----------
        X : sequence of Image, array or path, or DataFrame
            The training images, or a frame such as `Study.X`.
        y : ignored

        Returns
        -------
        self
        """
        cases = self._read_training(X)
        self.learn_cases(cases)
        self._table_width = cases.table_width
        return self

    def learn_cases(self, cases: CaseFrame) -> None:
        """Set the fitted attributes from the training cases."""
        raise NotImplementedError

    def map_column(
        self,
        function: Callable[[Image], Result],
        name: Any,
        images: dict[int, Image],
        reach: Reach | None = None,
    ) -> dict[int, Result]:
        """Like `map`, for the images of one column by their rows, which errors then name."""
        try:
            found = self.map(function, list(images.values()), reach) if images else []
        except SktextureError as error:
            for index, (row, image) in enumerate(images.items()):
                if error.case == case_name(index, image):
                    error.case = self.case_name(name, row, image)
                    break
            raise
        return dict(zip(images, found, strict=True))

    def case_name(self, name: Any, row: int, image: Image) -> str:
        """Name an image in a message, with its column if there are several."""
        return case_name(row, image) + f" of {name!r}" * (len(self.layout_["images"]) > 1)

    def _read_training(self, X: Any) -> CaseFrame:
        check_memory(self.memory)
        self.check_params()
        self.__dict__.pop("_table_width", None)  # a fit that fails leaves the step unfitted
        cases, self.layout_ = read_cases(self, X)
        return cases

    def _read_new(self, X: Any) -> CaseFrame:
        check_is_fitted(self)
        return read_cases_like(self, X, self.layout_)


@runtime_checkable
class GivesFeatures(Protocol):
    """What `CaseFeatures` asks of a fitted extractor."""

    def feature_names(self) -> Sequence[str]:
        """Return the names of the columns."""

    def feature_info(self) -> pd.DataFrame:
        """Say what each column measures."""

    def reach(self, image: Image) -> ArrayLike:
        """Return how many pixels beyond the ROI the features draw on."""

    def transform(self, X: Any) -> ArrayLike:
        """Return a row of features per case."""


def is_joint_extractor(step: object) -> TypeGuard[GivesFeatures]:
    """Whether a step gives features of all of a case's images together, as habitats are."""
    return isinstance(step, CaseTransformer) and isinstance(step, GivesFeatures)
