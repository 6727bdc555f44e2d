"""The real values of a series' frames, decoded only as far as they are asked for."""

from collections import defaultdict

import numpy as np

from sktexture.image import Array, Box
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.planes import Frame
from sktexture.io.disk.files import naming
from sktexture.io.formats.colours import with_marks_as_grey


class RealValues:
    """Frames of one size, in order. `factors` multiply the values of each."""

    def __init__(self, frames: list[Frame], factors: Array | None) -> None:
        self._frames, self._factors = frames, factors
        self._scales: dict[tuple[int, int], tuple[float, float]] = {}
        for frame in frames:
            if _storage_of(frame) not in self._scales:
                with naming(frame.path.name):
                    self._scales[_storage_of(frame)] = dicom.rescale(frame.storage, frame.number)
        scales = list(self._scales.values())
        slopes, intercepts = np.abs(scales).T
        fits_float32 = (
            all(one.storage.BitsAllocated <= 16 for one in one_of_each_storage(frames))
            and not np.any(np.mod(scales, 1))
            and (slopes * 2**16 + intercepts).max() < 2**24
        )
        self._dtype = np.float32 if fits_float32 else np.float64

    def integer_type(self) -> str | None:
        """Name the smallest type for all that the frames can hold, if that is whole numbers."""
        storage, scales = self._frames[0].storage, np.array([*self._scales.values()])
        if "BitsStored" not in storage or self._factors is not None or np.mod(scales, 1).any():
            return None
        count = 2.0**storage.BitsStored
        stored = np.array([0, count - 1]) - count / 2 * bool(storage.get("PixelRepresentation"))
        ends = scales[:, :1] * stored + scales[:, 1:]
        low, high = int(ends.min()), int(ends.max())
        dtype = np.min_scalar_type(min(low, -high - 1) if low < 0 else high)
        if dtype.kind not in "iu":
            return None
        return f"{dtype.kind}{max(dtype.itemsize, storage.BitsAllocated // 8)}"

    def check(self) -> None:
        """Refuse a file whose pixels are cut short or wrongly described, even far from the ROI."""
        layouts = {}
        for frame in one_of_each_storage(self._frames):
            with naming(frame.path.name):
                layouts[dicom.pixel_layout(frame.storage)] = frame
                dicom.check_pixels(frame.storage)
        # A series has one layout as a rule. Of several, only the decoder can tell a damaged one.
        for frame in layouts.values() if len(layouts) > 1 else ():
            with naming(frame.path.name):
                frame.decode()

    def in_box(self, box: Box) -> dict[str, Array]:
        """Return the pixels, any declared padding and any colours, as fields of an `Image`."""
        frames, within = self._frames[box[0]], box[1:]
        first, by_file = frames[0].storage, defaultdict(list)
        for index, frame in enumerate(frames):
            by_file[frame.path].append(index)
        shape = (len(frames), len(range(first.Rows)[box[1]]), len(range(first.Columns)[box[2]]))
        pixels, padding = np.empty(shape, self._dtype), None
        coloured: dict[int, Array] = {}
        is_colour = False
        for path, indices in by_file.items():
            frame = frames[indices[0]]
            with naming(path.name):
                stored = frame.decode()
                if stored.ndim == 4:
                    shown = with_marks_as_grey(stored)
                    if shown.is_colour is not False:
                        coloured |= {k: stored[frames[k].number][within] for k in indices}
                    stored, is_colour = shown.pixels, is_colour or bool(shown.is_colour)
                for index in indices:
                    plane = stored[frames[index].number][within]
                    scale = self._scales[_storage_of(frames[index])]
                    dicom.write_real_values(frame.storage, plane, scale, pixels[index])
                    if (declared := dicom.declared_padding(frame.storage, plane)) is not None:
                        padding = np.zeros(shape, bool) if padding is None else padding
                        padding[index] = declared
        found: dict[str, Array] = {"pixels": pixels}
        if padding is not None:
            padding.flags.writeable = False  # spares a copy
            found["padding"] = padding
        if coloured:
            rgb = np.empty((*shape, 3), next(iter(coloured.values())).dtype)
            for index, plane in enumerate(pixels):
                rgb[index] = coloured.get(index, plane[..., None])
            found["rgb" if is_colour else "faint_rgb"] = rgb
        if self._factors is not None:
            found["pixels"] = pixels.astype(np.float64, copy=False)
            found["pixels"] *= self._factors[box[0], None, None]
        return found


def one_of_each_storage(frames: list[Frame]) -> list[Frame]:
    """Return a frame for each header that tells how pixels are stored."""
    return list({id(frame.storage): frame for frame in reversed(frames)}.values())


def _storage_of(frame: Frame) -> tuple[int, int]:
    return id(frame.storage), frame.number
