"""Denoise medical images, and predict classes, values or survival from their texture.

Every step is a scikit-learn transformer. This is research software, not a medical device.
"""

import lazy_loader

# The public names are listed in __init__.pyi. Loading them on use keeps the command line prompt.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
