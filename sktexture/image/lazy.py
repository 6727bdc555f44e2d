"""Images that are read or made when they are used, and only as far as they are needed."""

import copy
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sktexture.image.arrays import Array
from sktexture.image.colour import is_colour_study, white_among
from sktexture.image.loaded import FIELDS, Image
from sktexture.image.summary import Summary

Result = TypeVar("Result")
Reach = Callable[[Image], ArrayLike]


class LazyImage(Image):
    """An `Image` that stays on disk. Each use reads it; call `load` to keep the pixels."""

    #: From an earlier step's reading, which spares the next step's `fit` another.
    summary: Summary | None = None

    def __init__(self, name: str | None) -> None:
        object.__setattr__(self, "name", name)

    def with_summary(self, summary: Summary) -> Self:
        """Return a copy that knows its summary."""
        known = copy.copy(self)
        vars(known)["summary"] = summary
        return known

    def load(self) -> Image:
        """Read the image."""
        raise NotImplementedError

    @property
    def roi(self) -> Array:
        """The pixels that count: the mask, or everything, less the padding."""
        return self.load().roi

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (type(self),), vars(self)

    def __repr__(self) -> str:
        return f"Image({self.name!r}, on disk)"


def _read_on_use(field: str) -> property:
    return property(lambda image: getattr(image.load(), field))


for _field in {*FIELDS, "roi_box"} - {"name"}:
    setattr(LazyImage, _field, _read_on_use(_field))


class MadeImage(LazyImage):
    """An image that a function makes on each use."""

    make: Callable[[], Image]

    def __init__(self, make: Callable[[], Image], name: str | None) -> None:
        super().__init__(name)
        vars(self)["make"] = make

    def load(self) -> Image:
        """Make the image."""
        return self.make()


def colour_vote(image: Image) -> bool | None:
    """Return `is_colour`, as a function that steps can map and cache."""
    return image.is_colour


def pale_in_colour(image: Image, among_colours: bool) -> Image:
    """Return a pale picture of a colour study as a colour picture, and any other as it is."""
    return image.in_colour() if among_colours and image.is_colour is None else image


def with_usual_white(image: Image, usual: float | None) -> Image:
    """Return a picture in colour, on the scale of the others in its study."""
    image = image.in_colour()
    white = white_among(image.white, usual)
    has_eight_bits = image.white == 255 and image.pixels.dtype != np.uint16
    return image if has_eight_bits or white == image.white else image.replace(white=white)


def with_colour_settled(
    measure: Callable[[list[Image]], list[Result]],
    images: list[Image],
    vote_of: Callable[[Result], bool | None],
) -> list[Result]:
    """Measure the images of one study and, if it is in colour, its pale ones again as such."""
    results = measure(images)
    votes = [vote_of(result) for result in results]
    if None not in votes or not is_colour_study(votes):
        return results
    pale = [image for image, vote in zip(images, votes, strict=True) if vote is None]
    again = iter(measure([MadeImage(image.in_colour, image.name) for image in pale]))
    return [next(again) if vote is None else one for one, vote in zip(results, votes, strict=True)]


class PartlyMadeImage(LazyImage):
    """An image of which the part around the ROI is much cheaper than the whole."""

    def near_roi(self, reach: Reach) -> Image:
        """Return a crop that holds the ROI and all that a step of that `reach` draws on."""
        raise NotImplementedError
