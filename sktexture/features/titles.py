"""The families of features that have no IBSI prefix, in words."""

SIZE, SHAPE, EDGE, DIRECTION = "Size", "Shape", "Edge", "Direction"
FIRST_ORDER, COOCCURRENCE, HABITATS = "Statistics", "Co-occurrence", "Habitats"
PATTERNS, WAVELET_ENERGY, CLINICAL = "Local binary patterns", "Wavelet energy", "Clinical"
