"""The planes of a DICOM file, and where each lies in the patient."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.io.dicom import frames as dicom

# isort: split
from pydicom import Dataset


class Frame(NamedTuple):
    """One plane of a file, with its place in the patient if the header gives it."""

    path: Path
    dataset: Dataset
    number: int
    spacing: list[float] | None
    position: list[float] | None
    orientation: list[float] | None

    @property
    def name(self) -> str:
        """What a message calls it."""
        several = int(self.dataset.get("NumberOfFrames") or 1) > 1
        return f"frame {self.number + 1} of {self.path.name}" if several else self.path.name

    def plane_steps(self) -> Array:
        """Return the LPS steps to the next row and to the next column."""
        return (
            np.reshape(np.array(self.orientation), (2, 3))[::-1] * np.array(self.spacing)[:, None]
        )

    @property
    def is_placed(self) -> bool:
        """Whether the header says where the frame lies."""
        return bool(self.spacing and self.position and self.orientation and any(self.orientation))


def frames_of(path: Path, dataset: Dataset) -> list[Frame]:
    """List a file's frames."""
    return [
        Frame(
            path,
            dataset,
            k,
            dicom.pixel_spacing(dataset, k)[0],
            dicom.numbers(
                dicom.frame_item(dataset, k, "PlanePositionSequence"), "ImagePositionPatient", 3
            ),
            dicom.numbers(
                dicom.frame_item(dataset, k, "PlaneOrientationSequence"),
                "ImageOrientationPatient",
                6,
            ),
        )
        for k in range(dicom.frames_shape(dataset)[0])
    ]
