"""PyRadiomics 3.0.1's parameter files, names and numbers, on our kernels."""
