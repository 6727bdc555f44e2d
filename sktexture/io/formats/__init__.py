"""The formats of image files, other than DICOM."""
