"""The geometry of an ROI."""
