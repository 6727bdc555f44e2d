"""Small simulated DICOM files."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

AXIAL = [1, 0, 0, 0, 1, 0]


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def dicom(pixels, bits=16, photometric="MONOCHROME2", **attributes):
    dataset = item(SOPClassUID=uid.CTImageStorage, Modality="CT", SeriesInstanceUID="1.2.3")
    dataset.update(
        {"PatientName": "Secret^Name", "PatientID": "SECRET-ID", "StudyInstanceUID": "1.2"}
    )
    dataset.file_meta = FileMetaDataset()
    dataset.set_pixel_data(
        np.asarray(pixels, getattr(pixels, "dtype", np.uint16)), photometric, bits
    )
    dataset.update(attributes)
    return dataset


def save(dataset, path):
    path.parent.mkdir(exist_ok=True, parents=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def series(folder, volume, positions, orientation=AXIAL, spacing=(2, 3), prefix="", **attributes):
    """Write files with no extension. A position is a z coordinate or a point."""
    for k, (plane, position) in enumerate(zip(volume, positions, strict=True)):
        place = {
            "ImagePositionPatient": list(position) if np.ndim(position) else [0, 0, position],
            "ImageOrientationPatient": list(orientation),
            "PixelSpacing": list(spacing),
        }
        save(dicom(plane, InstanceNumber=k, **place | attributes), folder / f"{prefix}{k}")
    return folder


def structure_set(path, structures):
    """Write contours given as {name: [points in mm, ...]}."""
    dataset = item(SOPClassUID=uid.RTStructureSetStorage, SOPInstanceUID="1.9", Modality="RTSTRUCT")
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    dataset.StructureSetROISequence = [
        item(ROINumber=k, ROIName=n) for k, n in enumerate(structures, 1)
    ]
    dataset.ROIContourSequence = [
        item(
            ReferencedROINumber=k,
            ContourSequence=[
                item(ContourGeometricType="CLOSED_PLANAR", ContourData=np.ravel(c).tolist())
                for c in contours
            ],
        )
        for k, contours in enumerate(structures.values(), 1)
    ]
    return save(dataset, path)
