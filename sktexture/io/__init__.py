"""Reading images, masks and label tables."""

from sktexture.io.reading import FileImage, read_image

__all__ = ["FileImage", "read_image"]
