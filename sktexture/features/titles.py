"""The titles of the families of features. One that only IBSI has is in its own module."""

SIZE, SHAPE, EDGE, DIRECTION = "Size", "Shape", "Edge", "Direction"
FIRST_ORDER, COOCCURRENCE, HABITATS = "Statistics", "Co-occurrence", "Habitats"
PATTERNS, WAVELET_ENERGY, CLINICAL = "Local binary patterns", "Wavelet energy", "Clinical"
