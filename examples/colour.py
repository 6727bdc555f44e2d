"""Compare a study's colours with its brightness alone.

python examples/colour.py [labels.csv]
"""

import sys

import numpy as np
from sklearn.pipeline import make_pipeline

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
    images = study.images
else:
    print("No table given, so the images are simulated, with their texture in the hue.")
    study, rng = skt.simulate_study(40, size=48), np.random.default_rng(0)
    images = []
    for grey in study.images:
        hue = 15 * (grey.pixels - grey.pixels.mean()) / grey.pixels.std()
        rgb = rng.normal(130, 20, (48, 48, 1)) + hue[..., None] * [1, -0.5, 0] + [30, -20, 20]
        images.append(skt.Image(rgb.clip(0, 255).astype(np.uint8), grey.mask, channel_axis=-1))

models = {
    "colour": skt.make_texture_pipeline(),
    "brightness": make_pipeline(skt.ChannelSelector("brightness"), skt.make_texture_pipeline()),
}
comparison = skt.compare(models, images, study.target, study.groups)
print(comparison["colour"], comparison.differences, sep="\n")
