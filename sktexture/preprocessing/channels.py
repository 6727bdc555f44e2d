"""One channel of a colour picture, as a grey image."""

import numpy as np

from sktexture.base.declaring import declare, learned
from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_option
from sktexture.base.transformer import ExampleImage
from sktexture.exceptions import ImageError
from sktexture.image import Array, Image
from sktexture.image.colour import is_colour_study, usual_white
from sktexture.image.lazy import colour_vote, pale_in_colour, with_usual_white

BRIGHTNESS = "brightness"
_RGB = ("red", "green", "blue")
# By the function of skimage.color that gives them.
_SPACES = {
    "rgb2lab": ("L", "a", "b"),
    "rgb2hsv": ("hue", "saturation", "value"),
    "rgb2hed": ("hematoxylin", "eosin", "dab"),
}
CHANNELS = (BRIGHTNESS, *_RGB, *(name for names in _SPACES.values() for name in names))


@declare(tracks_geometry=True, keeps_roi=True)
class ChannelSelector(ImageStep):
    r"""Take one channel of each colour picture, for the steps that measure grey images.

    The brightness is :math:`0.299 R + 0.587 G + 0.114 B`. It and the three primaries keep the
    picture's scale. The other channels are scikit-image's, on its scales.

    Parameters
    ----------
    channel : str, default="brightness"
        "brightness", which a grey image has too; "red", "green" or "blue"; CIELAB's "L", "a" or
        "b"; "hue", "saturation" or "value"; or the stain "hematoxylin", "eosin" or "dab". Hue is an
        angle, so red lies at both of its ends.
    %(running)s

    Attributes
    ----------
    colour_ : bool
        Whether the study is in colour. If not, coloured marks stay out of the brightness' ROI.
    white_ : float or None
        The value of white in most training pictures.

    See Also
    --------
    Image : Its ``rgb`` holds the colours.

    References
    ----------
    Ruifrok and Johnston, Quantification of histochemical staining by color deconvolution,
    Analytical and Quantitative Cytology and Histology 23 (2001) 291.

    Examples
    --------
    >>> picture = Image(np.uint8([[[200, 30, 90], [10, 60, 250]]]), channel_axis=-1)
    >>> ChannelSelector("green").fit_transform([picture])[0, 0].pixels
    array([[30, 60]], dtype=uint8)
    """

    channel: str = BRIGHTNESS
    colour_: bool = learned()
    white_: float | None = learned(default=None)

    def check_params(self) -> None:
        check_option(self.channel, "channel", CHANNELS)

    def learn(self, images: list[Image]) -> None:
        self.colour_ = self.channel != BRIGHTNESS or is_colour_study(self.map(colour_vote, images))
        is_scaled = self.channel not in (BRIGHTNESS, *_RGB)
        self.white_ = usual_white(self.map(_white_of, images)) if is_scaled else None

    def example(self) -> ExampleImage:
        return ExampleImage(colour=True, eight_bit=True)

    def reach(self, image: Image) -> float:
        return 0

    def apply(self, image: Image) -> Image:
        if self.channel == BRIGHTNESS:
            return pale_in_colour(image, self.colour_).in_grey()
        image = with_usual_white(image, self.white_)
        if self.channel in _RGB:
            return image.replace(pixels=np.asarray(image.rgb)[..., _RGB.index(self.channel)].copy())
        space, names = next(item for item in _SPACES.items() if self.channel in item[1])
        channel = converted(image, space)[..., names.index(self.channel)]
        return image.replace(pixels=channel.copy())


def _white_of(image: Image) -> float | None:
    return image.white


def converted(image: Image, space: str) -> Array:
    """Return a colour picture's channels by a function of skimage.color."""
    from skimage import color  # slow to import

    return np.asarray(getattr(color, space)(image.shown()))


def like_training(image: Image, is_colour: bool, white: float | None) -> Image:
    """Return an image in colour or in grey, as a step's training images were, or refuse it."""
    if image.is_colour and not is_colour:
        raise ImageError(
            "it is in true colour, but most training images are grey. Leave it out, or make all "
            'images grey with ChannelSelector("brightness").'
        )
    return with_usual_white(image, white) if is_colour else image.in_grey()
