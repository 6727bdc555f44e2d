"""Images that are made when they are used, and only as far as they are needed."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from sktexture.image import Image, LazyImage

Reach = Callable[[Image], ArrayLike]


class MadeImage(LazyImage):
    """An image that a function makes on each use."""

    make: Callable[[], Image]

    def __init__(self, make: Callable[[], Image], name: str | None) -> None:
        super().__init__(name)
        vars(self)["make"] = make

    def load(self) -> Image:
        """Make the image."""
        return self.make()


class PartlyMadeImage(LazyImage):
    """An image of which the part around the ROI is much cheaper than the whole."""

    def near_roi(self, reach: Reach) -> Image:
        """Return a crop that holds the ROI and all that a step of that `reach` draws on."""
        raise NotImplementedError
