"""What filtering across slices gains and costs on real volumes, with simulated noise."""

from common import data_folder, show

# isort: split
import time
import tracemalloc

import numpy as np
from scipy import ndimage

import sktexture as skt

# The settings were tuned on the first three volumes.
TUNED_CT = "LIDC-IDRI-0702_R_5.nii.gz"
LUNG = (-1000, 400)


def volumes():
    """Yield bare arrays on a scale from 0 to 255, so that the choice rests on the data alone."""
    data = data_folder()

    def ct(pixels):
        return (pixels.clip(*LUNG) - LUNG[0]) / np.ptp(LUNG) * 255

    nodules = data / "lidc_nodules/volumes"
    yield "MR, 0.88 mm", skt.read_image(data / "denoise_volumes/mr_t1_block.nii.gz").pixels * 1.0
    yield "CT, 0.625 mm", ct(skt.read_image(nodules / TUNED_CT).pixels[3:59, 5:69, 5:69])
    thick = skt.read_image(data / "ibsi/ct_phantom/nifti/image/phantom.nii.gz")
    yield "CT, 3 mm", ct(thick.pixels[2:58, 70:134, 70:134])
    others = [p for p in sorted(nodules.glob("*.nii.gz")) if "mask" not in p.name]
    for path in [p for p in others if p.name != TUNED_CT][:30]:
        image = skt.read_image(path)
        if len(image.pixels) >= 12:
            yield f"other CT, {image.spacing[0]:.3g} mm", ct(image.pixels)


def with_cost(noisy, sigma, **params):
    start = time.process_time()
    return skt.denoise_lpgpca(noisy, sigma, **params), time.process_time() - start


def gain(clean, before, after):
    return 10 * np.log10(np.mean((before - clean) ** 2) / np.mean((after - clean) ** 2))


def gains(rng):
    for name, clean in volumes():
        white = rng.normal(0, 25, (len(clean) + 1, *clean.shape[1:]))
        shared = (white[1:] + white[:-1]) / np.sqrt(2)  # neighbours correlate by 0.5
        row = {"volume": name}
        for label, noise, sigma in [
            ("dB", white[1:], 25),
            ("blind", white[1:], None),
            ("sigma 10", 0.4 * white[1:], 10),
            ("shared noise", shared, None),
        ]:
            single, cost = with_cost(clean + noise, sigma, across_slices=False)
            chosen, chosen_cost = with_cost(clean + noise, sigma)
            row[label] = gain(clean, single, chosen)
            row.setdefault("cost", chosen_cost / cost)
        yield row


def large_volumes(rng):
    _, block = next(volumes())
    for n_slices in (60, 120):
        clean = np.pad(block, [(0, n_slices - len(block)), (0, 256), (0, 256)], "reflect")
        noisy = rng.normal(clean, 25).astype(np.float32)
        single, cost = with_cost(noisy, None, across_slices=False)
        tracemalloc.start()
        chosen, chosen_cost = with_cost(noisy, None)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {
            "shape": noisy.shape,
            "dB": gain(clean, single, chosen),
            "cost": chosen_cost / cost,
            "MB beyond the result": (peak - chosen.nbytes) / 1e6,
        }


def lesions(rng):
    """Add discs of radius 2.2 pixels, each in one slice, and measure the contrast that is left."""
    _, clean = next(volumes())
    noisy, discs = rng.normal(clean, 25), np.zeros(clean.shape, bool)
    discs[3::5, 14::18, 14::30] = True
    discs, count = ndimage.label(ndimage.distance_transform_edt(~discs, (9, 1, 1)) <= 2.2)
    for contrast in (2, 3, 4, 6):
        row = {"contrast / sigma": contrast}
        for label, across in [("slice by slice", False), ("across slices", True)]:
            before, after = (
                skt.denoise_lpgpca(noisy + 25 * added * (discs > 0), 25, across_slices=across)
                for added in (0, contrast)
            )
            kept = ndimage.mean(after - before, discs, np.arange(count) + 1) / (25 * contrast)
            row[label] = np.median(kept)
        yield row


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    skt.denoise_lpgpca(rng.normal(size=(8, 64, 64)), across_slices=True)  # compiles
    show(list(gains(rng)))
    show(list(lesions(rng)))
    show(list(large_volumes(rng)))
