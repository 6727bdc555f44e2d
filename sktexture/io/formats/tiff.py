"""TIFF, with the axes and calibration that ImageJ and OME add, through tifffile."""

import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import tifffile
from tifffile import PHOTOMETRIC

from sktexture.exceptions import ReadError, SizeLimitError
from sktexture.image import Array, Image
from sktexture.io.formats import colours
from sktexture.io.formats.picture import picture_image
from sktexture.io.formats.stored import MAX_PAGES, VolumeChoice, check_bytes
from sktexture.io.geometry import Scan, millimetres

Sizes = list[float | None]  # in mm: between slices, rows and columns

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MASK)
_IMAGEJ_POLYNOMIALS = {0: 2, 1: 3, 2: 4, 3: 5}  # the number of coefficients of each function
_IMAGEJ_NO_FUNCTION = 20
_TRUNCATED = "it is truncated: pages or pixels are missing. Copy it again."


def read_tiff(path: Path, volume: VolumeChoice, as_mask: bool = False) -> Scan:
    """Read the pixels in their stored order. The orientation tag is noted, not applied."""
    with tifffile.TiffFile(path) as tiff:
        _check_pages(tiff)
        described = _ome_pixels(tiff)
        imagej = tiff.imagej_metadata or {}
        series = [one for one in tiff.series if not one.keyframe.is_reduced] or tiff.series
        if described and len(series) > 1:  # separate images, each with its own calibration
            if len(series) != len(described):
                raise ReadError(_TRUNCATED)
            index = volume.among(len(series))
            series, described = [series[index]], [described[index]]
            volume = VolumeChoice(None)
        page = series[0].keyframe
        data, axes = _read_series(tiff, series)
        if math.prod(data.shape) < int(imagej.get("images", 1)) * math.prod(page.shape):
            raise ReadError(_TRUNCATED)
        is_colour = "S" in axes and (page.photometric not in _GREY or any(page.extrasamples))
        pixels, is_time = _chosen(data, axes, is_colour, volume)
        if "cf" in imagej and pixels.dtype.kind == "u" and not (is_colour or as_mask):
            image = Image(_calibrated(pixels, imagej))
        else:
            is_indexed = page.photometric == PHOTOMETRIC.PALETTE and not imagej
            pixels = _as_shown(pixels, page, is_indexed, as_mask)
            image = picture_image(pixels, is_colour or (is_indexed and not as_mask), as_mask)
        sizes = _ome_sizes(described[0]) if described else _imagej_sizes(imagej, page)
        orientation = int(page.tags.valueof("Orientation", 1))
    sizes = sizes[-image.pixels.ndim :]
    if not is_time and all(size is not None and 0 < size < math.inf for size in sizes):
        image = image.replace(spacing=sizes)
    return Scan(image, orientation_tag=orientation, is_film=is_time)


def _check_pages(tiff: tifffile.TiffFile) -> None:
    try:
        tiff.pages[MAX_PAGES]
    except IndexError:
        pass
    else:
        raise SizeLimitError(f"it has over {MAX_PAGES:,} pages, which is the limit. Split it.")
    # tifffile stops quietly at a page that is cut off. A whole file ends its chain with 0.
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise ReadError(_TRUNCATED)


def _ome_pixels(tiff: tifffile.TiffFile) -> list[dict[str, str]]:
    """Return the attributes of each OME image, checked before tifffile lists its planes."""
    if not tiff.ome_metadata:
        return []
    root = ElementTree.fromstring(tiff.ome_metadata)
    described = [element.attrib for element in root.iterfind(".//{*}Pixels")]
    claims = [math.prod(abs(int(one.get(f"Size{a}", 1))) for a in "ZCT") for one in described]
    claims += [
        abs(int(element.get(key, 0)))
        for element in root.iterfind(".//{*}TiffData")
        for key in ("PlaneCount", "NumPlanes")
    ]
    if sum(claims) > 2 * MAX_PAGES:  # each plane is counted twice
        raise SizeLimitError(f"it claims over {MAX_PAGES:,} pages, which is the limit. Split it.")
    if len({element.text for element in root.iterfind(".//{*}TiffData/{*}UUID")}) > 1:
        raise ReadError("it is one of several files of an OME image. Save them as one file.")
    return described


def _read_series(
    tiff: tifffile.TiffFile, series: list[tifffile.TiffPageSeries]
) -> tuple[Array, str]:
    """Return the data and its axes. A file that was written page by page has many series."""
    first = series[0]
    if len({(one.shape, one.dtype, one.keyframe.photometric) for one in series}) > 1:
        raise ReadError("its pages differ in size, so they are no volume. Save the one you want.")
    check_bytes((len(series), *first.shape), first.dtype)
    for one in series:
        check_bytes(one.keyframe.chunks, one.dtype)
        if one.dataoffset is not None:  # one block, whose pages need not be listed
            ends = [one.dataoffset + one.nbytes]
        else:
            pages = [page for page in one if page is not None and page.parent is tiff]
            if len(pages) < len(one):
                raise ReadError(_TRUNCATED)
            ends = [max(np.add(page.dataoffsets, page.databytecounts)) for page in pages]
        if max(ends) > tiff.filehandle.size:
            raise ReadError(_TRUNCATED)
    if len(series) == 1:
        return first.asarray(maxworkers=1), first.axes
    return np.stack([one.asarray(maxworkers=1) for one in series]), f"I{first.axes}"


def _chosen(data: Array, axes: str, is_colour: bool, volume: VolumeChoice) -> tuple[Array, bool]:
    """Return one image or volume, with any colours last, and whether its first axis is time."""
    kept = [axes.index(name) for name in ("YXS" if is_colour else "YX")]
    # Unnamed pages are slices. So are the frames of a film, unless one of them is asked for.
    names = "ZQI" + "T" * (volume.wanted is None)
    depth = [k for name in names for k in reversed(range(len(axes))) if axes[k] == name]
    depth = [k for k in depth if data.shape[k] > 1][:1]
    kept = depth + kept
    others = [k for k in range(len(axes)) if k not in kept]
    counts = [data.shape[k] for k in others]
    number = volume.among(math.prod(counts))
    index = np.unravel_index(number, counts) if others else ()
    pixels = np.ascontiguousarray(data.transpose(others + kept)[index])
    return pixels, any(axes[k] == "T" for k in depth)


def _as_shown(pixels: Array, page: tifffile.TiffPage, is_indexed: bool, as_mask: bool) -> Array:
    """Apply the photometric interpretation, so that black is zero."""
    if is_indexed:
        palette = np.asarray(page.colormap).T
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        indices = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
        return colours.labels_from_palette(indices, palette) if as_mask else palette[indices]
    if page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind in "bu":
        # NumPy and ImageJ masks carry this tag with the ROI stored as non-zero. One that was
        # converted from a white-on-black picture has its background stored so.
        if as_mask and not pixels[..., [0, 0, -1, -1], [0, -1, 0, -1]].all():
            return pixels
        return ~pixels if pixels.dtype == bool else 2**page.bitspersample - 1 - pixels
    if page.photometric == PHOTOMETRIC.SEPARATED and pixels.dtype == np.uint8:
        return ((255 - pixels[..., :3]) * (1 - pixels[..., 3:4] / 255)).round().astype(np.uint8)
    is_jpeg = page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
    if page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg and (pixels[..., 1:] == 128).all():
        return pixels[..., [0, 0, 0]]
    if page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg and pixels.dtype == np.uint8:
        column = PIL.Image.frombytes("YCbCr", (1, pixels.size // 3), pixels[..., :3].tobytes())
        return np.asarray(column.convert("RGB")).reshape(pixels.shape)
    if page.photometric in (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE) or is_jpeg:
        return pixels
    raise ReadError("its colours are neither grey nor RGB. Save it as one of them.")


def _calibrated(pixels: Array, imagej: dict[str, Any]) -> Array:
    """Apply ImageJ's calibration function, by which it also stores signed values."""
    if imagej["cf"] == _IMAGEJ_NO_FUNCTION:
        return pixels
    names = [f"c{k}" for k in range(_IMAGEJ_POLYNOMIALS.get(imagej["cf"], 0))]
    if not names or not all(name in imagej for name in names):
        raise ReadError(
            "its ImageJ calibration is not a polynomial. Convert it to 32-bit in ImageJ, which "
            "applies the calibration, and save it again."
        )
    coefficients = [float(imagej[name]) for name in names]
    if coefficients == [-32768, 1] and pixels.dtype == np.uint16:
        return (pixels ^ 0x8000).view(np.int16)
    return np.polynomial.polynomial.polyval(pixels, coefficients)


def _imagej_sizes(imagej: dict[str, Any], page: tifffile.TiffPage) -> Sizes:
    if "unit" not in imagej:  # a bare resolution tag speaks of paper, not of the patient
        return [None] * 3
    # ImageJ leaves out a spacing of 1.
    sizes = [abs(float(imagej.get("spacing", 1)))]
    for tag in ("YResolution", "XResolution"):
        pixels, length = page.tags.valueof(tag, (1, 1))
        sizes.append(length / pixels if pixels else 0)
    units = [imagej.get(key, imagej["unit"]) for key in ("zunit", "yunit", "unit")]
    return [_in_mm(size, unit) for size, unit in zip(sizes, units, strict=True)]


def _ome_sizes(pixels: dict[str, str]) -> Sizes:
    return [
        _in_mm(float(pixels.get(key, 0)), pixels.get(f"{key}Unit", "µm"))
        for key in ("PhysicalSizeZ", "PhysicalSizeY", "PhysicalSizeX")
    ]


def _in_mm(size: float, unit: object) -> float | None:
    scale = millimetres(str(unit).replace("\\u00B5", "µ"))  # as ImageJ escapes it
    return scale and size * scale


def write_tiff(image: Image, path: Path) -> None:
    """Write an image, as OME-TIFF if it has a spacing to keep."""
    pixels = colours.channels_of(image)
    has_samples = pixels.ndim > image.pixels.ndim
    kind: Any = {"photometric": "minisblack" if image.rgb is None else "rgb"}
    if has_samples and pixels.shape[-1] != 3:
        kind |= {"extrasamples": ["unassalpha"], "planarconfig": "contig"}
    if pixels.dtype.itemsize == 8:  # few programs read a TIFF of 64 bits
        narrow = pixels.astype(np.float32)
        pixels = narrow if np.array_equal(narrow, pixels, equal_nan=True) else pixels
    if image.spacing is None or pixels.dtype.name in ("int64", "uint64", "float16"):  # not in OME
        tifffile.imwrite(path, pixels, metadata=None, ome=False, **kind)
        return
    axes = "ZYX"[-image.pixels.ndim :]
    metadata: dict[str, object] = {"axes": axes + "S" * has_samples}
    for axis, size in zip(axes, image.spacing, strict=True):
        metadata |= {f"PhysicalSize{axis}": size, f"PhysicalSize{axis}Unit": "mm"}
    tifffile.imwrite(path, pixels, metadata=metadata, ome=True, **kind)
