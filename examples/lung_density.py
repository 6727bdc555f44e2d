"""The lung paper: Otsu's threshold, histogram and GLCM features, and a perceptron.

python examples/lung_density.py [labels.csv]
"""

import sys

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study()

print(skt.evaluate(skt.make_lung_density_pipeline(), study.images, study.target, study.groups))
