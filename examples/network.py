"""Ask what a pretrained network adds to the default model.

python examples/network.py [labels.csv]

It needs the extra [deep], and downloads ResNet-18. Leave out `model` for the best network.
"""

import sys

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study(20, effect=0.5)

models = {
    "deep": skt.make_deep_pipeline(model="resnet18.a1_in1k"),
    "default": skt.make_texture_pipeline(),
}
comparison = skt.compare(models, study)
print(comparison["deep"], comparison["deep"].family_importance, comparison.differences, sep="\n")
