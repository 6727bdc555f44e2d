"""Reading and writing images, masks and label tables."""

from sktexture.io.reading import FileImage, read_image
from sktexture.io.writing import write_image, write_mask

__all__ = ["FileImage", "read_image", "write_image", "write_mask"]
