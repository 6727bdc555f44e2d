"""The LPG-PCA denoisers and the noise estimate."""
