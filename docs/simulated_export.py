"""Write a simulated DICOM export, on which to practise the tutorial. No patient in it is real.

python docs/simulated_export.py

It makes export/ and outcomes.csv for 40 patients, and new_export/ for 4 more, where you run it.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import (
    CTImageStorage,
    ExplicitVRLittleEndian,
    RTStructureSetStorage,
    generate_uid,
)
from scipy import ndimage

SLICES, SIDE = 12, 40  # of 1 mm each
rng = np.random.default_rng(0)


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def save(path, kind, **attributes):
    dataset = item(SOPClassUID=kind, SOPInstanceUID=generate_uid(), **attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.save_as(path, enforce_file_format=True)


def circle(radius, z):
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    x, y = SIDE / 2 + radius * np.array([np.cos(angles), np.sin(angles)])
    points = np.column_stack([x, y, np.full(32, z)]).round(2).ravel().tolist()
    return item(ContourGeometricType="CLOSED_PLANAR", NumberOfContourPoints=32, ContourData=points)


def write_patient(folder, patient, grain):
    """Write a CT series whose texture has this grain in mm, and an RTSTRUCT with one ROI."""
    folder.mkdir(parents=True)
    texture = ndimage.gaussian_filter(rng.normal(size=(SLICES, SIDE, SIDE)), grain)
    volume = rng.normal(rng.normal(50, 10) + 25 * texture / texture.std(), 5).round().astype("<i2")
    common = {"PatientID": patient, "StudyInstanceUID": generate_uid()}
    frame, series = generate_uid(), generate_uid()
    for z, pixels in enumerate(volume):
        save(
            folder / f"CT{z:02}.dcm",
            CTImageStorage,
            **common,
            Modality="CT",
            SeriesDescription="Simulated",
            SeriesInstanceUID=series,
            FrameOfReferenceUID=frame,
            ImagePositionPatient=[0, 0, z],
            ImageOrientationPatient=[1, 0, 0, 0, 1, 0],
            PixelSpacing=[1, 1],
            Rows=SIDE,
            Columns=SIDE,
            SamplesPerPixel=1,
            PhotometricInterpretation="MONOCHROME2",
            BitsAllocated=16,
            BitsStored=16,
            HighBit=15,
            PixelRepresentation=1,
            RescaleSlope=1,
            RescaleIntercept=0,
            PixelData=pixels.tobytes(),
        )
    radius = rng.uniform(7, 12)
    contours = [circle(radius, z) for z in range(2, SLICES - 2)]
    save(
        folder / "RS.dcm",
        RTStructureSetStorage,
        **common,
        Modality="RTSTRUCT",
        SeriesInstanceUID=generate_uid(),
        StructureSetROISequence=[
            item(ROINumber=1, ROIName="lesion", ReferencedFrameOfReferenceUID=frame)
        ],
        ROIContourSequence=[item(ReferencedROINumber=1, ContourSequence=contours)],
    )


rows = []
for number in range(44):
    patient, malignant = f"SIM{number:03}", number % 2
    grain = 0.9 * np.exp(rng.normal(0.35 * malignant, 0.12))
    write_patient(Path("export" if number < 40 else "new_export", patient), patient, grain)
    rows.append(
        {
            "patient": patient,
            "label": ("benign", "malignant")[malignant],
            "age": rng.integers(40, 85),
            "ki67": round(rng.normal(30 * grain, 3)),
            "months": round(rng.exponential(40 / grain**5), 1),
            "status": rng.choice(["dead", "alive"], p=[0.8, 0.2]),
        }
    )
pd.DataFrame(rows[:40]).to_csv("outcomes.csv", index=False, mode="x")
print("Saved export/, new_export/ and outcomes.csv. All of it is simulated.")
