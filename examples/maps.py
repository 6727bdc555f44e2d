"""Map one lesion's texture, and ask whether habitats add to the default model.

python examples/maps.py [labels.csv]
"""

import sys

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study(30, effect=0.7)

image = study.images[0]
contrast = skt.feature_maps(image, "cm_contrast", radius=2)["cm_contrast"]
skt.plot_map(contrast, image).figure_.savefig("contrast.png")
print("Saved contrast.png")

extractors = [skt.MultiscaleExtractor(), skt.HabitatExtractor(3)]
models = {
    "with habitats": skt.make_texture_pipeline().set_params(features__extractor=extractors),
    "without": skt.make_texture_pipeline(),
}
comparison = skt.compare(models, study)
print(comparison["with habitats"], comparison.differences, sep="\n")
