"""The denoising paper: what each cleanup stage gains, after simulated noise is added to an image.

python examples/denoising.py [labels.csv]
"""

import sys

import numpy as np

import sktexture as skt

image = skt.load_study(sys.argv[1]).images[0] if len(sys.argv) > 1 else skt.load_head_ct()
centre = tuple(slice(max(side // 2 - 32, 0), side // 2 + 32) for side in image.pixels.shape)
clean = image.pixels[centre].astype(float)
sigma = np.ptp(clean) * 36 / 255
noisy = np.random.default_rng(0).normal(clean, sigma)

print(f"The centre of {image.name}, with simulated noise of sigma {sigma:.3g}")
for n_stages in (1, 2, 3, None):
    pipeline = skt.make_denoising_pipeline(sigma).set_params(denoise__n_stages=n_stages)
    pipeline.fit([noisy])
    psnr, ssim = (score(pipeline, [noisy], [clean]) for score in (skt.psnr_scorer, skt.ssim_scorer))
    print(f"stages: {n_stages or 'until settled':<14} PSNR {psnr:.2f} dB  SSIM {ssim:.3f}")
