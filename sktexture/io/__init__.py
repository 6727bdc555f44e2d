"""Reading and writing images, masks and label tables."""

from sktexture.io.reading import read_image
from sktexture.io.source import FileImage, ImageSource
from sktexture.io.writing import write_image, write_mask

__all__ = ["FileImage", "ImageSource", "read_image", "write_image", "write_mask"]
