"""The planes of a DICOM file, and where each lies in the patient."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sktexture.image import Array
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.headers import PlainSlice

# isort: split
from pydicom import DataElement, Dataset


@dataclass(eq=False)
class Frame:
    """One plane of a file, with its place in the patient if the header gives it."""

    path: Path
    #: Tells how the pixels are stored and scaled. A plain slice's may be that of another file.
    storage: Dataset
    number: int
    spacing: list[float] | None
    position: list[float] | None
    orientation: list[float] | None
    plain: PlainSlice | None = None

    @cached_property
    def dataset(self) -> Dataset:
        """The file's own header."""
        return self.storage if self.plain is None else dicom.open_dicom(self.path)

    def stored_alike(self, plain: PlainSlice) -> "Frame":
        """Return the frame of a slice that is stored like this one, without parsing its header."""
        words = plain.header.position.split("\\") if plain.header.position else []
        position = [float(word) for word in words] if len(words) == 3 else None
        return replace(self, path=plain.header.path, position=position, plain=plain)

    def decode(self) -> Array:
        """Return the stored values of all frames in this one's file."""
        if self.plain is not None:
            with self.path.open("rb") as file:
                file.seek(self.plain.pixels_at)
                self.storage[dicom.PIXEL_TAGS[0]] = DataElement("PixelData", "OW", file.read())
        return dicom.decode(self.storage)

    @property
    def instance(self) -> tuple[str, float]:
        """The file's SOPInstanceUID and InstanceNumber."""
        if self.plain is not None and self.plain.instance_number.isdecimal():
            return self.plain.header.instance_uid, int(self.plain.instance_number)
        dataset = self.dataset
        return dicom.raw_text(dataset, "SOPInstanceUID"), dataset.get("InstanceNumber") or 0

    @property
    def name(self) -> str:
        """What a message calls it."""
        several = int(self.storage.get("NumberOfFrames") or 1) > 1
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
