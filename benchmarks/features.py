"""Speed of the papers' features beside the peers, and how it grows.

We are timed through the estimator, from raw intensities. The peers get binned input.
"""

from common import in_turn, show, textured_ball

# isort: split
import mahotas.features
import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from pictologics.features import intensity, texture
from skimage.feature import graycomatrix, graycoprops

import sktexture as skt


def ours(estimator, pixels, mask, n_images, peers=None):
    """Return our seconds per image, and the fastest peer's with its name.

    Each call gets new images, so that nothing is remembered.
    """
    estimator.fit([pixels])
    batches = [[skt.Image(pixels, mask) for _ in range(n_images)] for _ in range(6)]
    peers = peers or {}
    # A peer runs several times in a row, so that it finds the cache as warm as we do.
    calls = [lambda call=call: [call() for _ in range(5)] for call in peers.values()]
    own, *others = in_turn([lambda: estimator.transform(batches.pop()), *calls], 5)
    return own / n_images, min(zip(np.divide(others, 5), peers, strict=True), default=None)


def glcm_peers(binned, mask, levels):
    inside = np.where(mask, binned, 0).astype(np.int32)
    volume, volume_mask = inside[:, :, None].copy(), mask[:, :, None].astype(np.uint8)

    def scikit_image():
        matrix = graycomatrix(inside, [1], np.arange(4) * np.pi / 4, levels + 1, symmetric=True)
        for name in ("ASM", "contrast", "correlation", "homogeneity", "entropy"):
            graycoprops(matrix[1:, 1:], name)

    return {
        "pictologics": lambda: texture.calculate_glcm_features(volume, volume_mask, levels),
        "mahotas": lambda: mahotas.features.haralick(inside, ignore_zeros=True),
        "scikit-image": scikit_image,
    }


def row(task, our_time, peer):
    return {
        "task": task,
        "ours ms": our_time * 1e3,
        "fastest peer": peer[1],
        "peer ms": peer[0] * 1e3,
        "peer / ours": peer[0] / our_time,
    }


def against_peers():
    for side, levels in [(64, 256), (512, 256), (64, 32), (512, 32)]:
        pixels, mask = textured_ball(side)
        peers = glcm_peers(pixels.astype(int) * levels // 256 + 1, mask, levels)
        own, peer = ours(skt.GLCMExtractor(levels=levels), pixels, mask, 12800 // side, peers)
        yield row(f"GLCM {side} px, {levels} levels", own, peer)

    pixels, _ = textured_ball(128)
    windows = sliding_window_view(pixels // 8 + 1, (5, 5)).reshape(-1, 5, 5)
    sample = [glcm_peers(window, window > 0, 32) for window in windows[::150]]
    extractor = skt.GLCMExtractor(window=5).fit([pixels])
    peers = [lambda n=n: [calls[n]() for calls in sample] for n in sample[0]]
    own, *others = in_turn([lambda: extractor.maps(pixels), *peers], 3)
    each, name = min(zip(others, sample[0], strict=True))
    peer = (each * len(windows) / len(sample), f"{name} (from {len(sample)} windows)")
    yield row("5 x 5 maps, 128 px", own, peer)

    for side in (64, 512):
        pixels, mask = textured_ball(side)
        real = pixels.astype(float)

        def first_order(real=real, mask=mask):
            values = real[mask]
            intensity.calculate_intensity_features(values)
            intensity.calculate_intensity_histogram_features(values + 1, 256)

        peers = {"pictologics": first_order}
        own, peer = ours(skt.HistogramStats(), pixels, mask, 12800 // side, peers)
        yield row(f"histogram {side} px", own, peer)

        def bare(real=real):
            bands = pywt.wavedec2(real, "sym4", level=4)[1:]
            return [np.mean(band**2) for level in bands for band in level]

        for weighting, own_mask in [("uniform", None), ("coverage", mask)]:
            extractor = skt.WaveletEnergyExtractor("sym4", weighting=weighting)
            own, peer = ours(extractor, real, own_mask, 6400 // side, {"PyWavelets": bare})
            yield row(f"wavelet {side} px, {weighting}", own, peer)


def growth():
    small, large = textured_ball(320), textured_ball(1012)
    for estimator in [
        skt.GLCMExtractor(),
        skt.GLCMExtractor(window=5),
        skt.HistogramStats(),
        skt.WaveletEnergyExtractor(),
    ]:
        base = ours(estimator, *small, 4)[0]
        yield {
            "step": repr(estimator),
            "time at 10 x pixels": ours(estimator, *large, 4)[0] / base,
            "time at 10 x images": 10 * ours(estimator, *small, 40)[0] / base,
        }


if __name__ == "__main__":
    show(list(against_peers()), 3)
    show(list(growth()), 1)
