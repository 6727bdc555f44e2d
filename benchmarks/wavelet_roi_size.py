"""Wavelet energies of discs on real slices, over those of the whole slice's own coefficients.

Each ratio is between two medians over the discs of one size on one slice. Only levels that fit
the disc are shown.
"""

import numpy as np
import pandas as pd
import pywt

import sktexture as skt

SIDES = (16, 24, 32, 48, 64, 112)


def own_energies(pixels, wavelet, n_levels):
    """Return the squared, undecimated coefficients of each band, centred on their pixels."""
    low, high = (np.array(taps) for taps in pywt.Wavelet(wavelet).filter_bank[:2])
    smooth, maps = np.ones(1), []
    for level in range(n_levels):
        spread = np.zeros((2, (low.size - 1) * 2**level + 1))
        spread[:, :: 2**level] = low, high
        smooth, detail = (np.convolve(smooth, taps) for taps in spread)
        for along_axes in [(detail, smooth), (smooth, detail), (detail, detail)]:
            band = pixels
            for axis, taps in enumerate(along_axes):
                centre = round(np.average(np.arange(taps.size), weights=taps**2))
                spectrum = np.fft.rfft(
                    np.roll(np.pad(taps, (0, band.shape[axis] - taps.size)), -centre)
                )
                band = np.fft.rfft(band, axis=axis) * np.expand_dims(spectrum, 1 - axis)
                band = np.fft.irfft(band, pixels.shape[axis], axis=axis)
            maps.append(band**2)
    return np.array(maps)


def ratios(path, wavelet="db4", sides=SIDES, n_discs=100):
    """Yield one row per disc size and band. The discs lie in the middle of the slice."""
    pixels = skt.read_image(path).pixels.astype(float)
    maps, rng = own_energies(pixels, wavelet, 4), np.random.default_rng(0)
    shape = np.array(pixels.shape)
    for side in sides:
        disc = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) <= side / 2
        corners = rng.integers(shape * 0.3, shape * 0.7, (n_discs, 2)) - side // 2
        boxes = [np.s_[r : r + side, c : c + side] for r, c in corners.clip(0, shape - side)]
        extractor = skt.WaveletEnergyExtractor(wavelet, n_levels=pywt.dwt_max_level(side, wavelet))
        found = extractor.fit_transform([skt.Image(pixels[box], disc) for box in boxes])
        own = [maps[: found.shape[1], *box][:, disc].mean(axis=1) for box in boxes]
        for k, ratio in enumerate(np.median(found, axis=0) / np.median(own, axis=0)):
            yield {
                "slice": path.stem,
                "side": side,
                "level": k // 3 + 1,
                "band": "HVD"[k % 3],
                "ratio": ratio,
            }


if __name__ == "__main__":
    from common import data_folder, show

    paths = sorted((data_folder() / "denoise_slices").glob("[cm][tr]_*"))
    for wavelet in ("db4", "sym4"):
        table = pd.DataFrame([row for path in paths for row in ratios(path, wavelet)])
        print(f"{wavelet}: {table.ratio.between(2 / 3, 3 / 2).sum()} of {len(table)} within 1.5")
        show(table.groupby(["level", "side"]).ratio.agg(["min", "median", "max"]))
