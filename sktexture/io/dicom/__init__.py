"""DICOM images, masks and derived series."""
