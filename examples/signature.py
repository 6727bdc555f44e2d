"""A formula of five features, what it loses against all, and its nomogram.

python examples/signature.py [labels.csv]
"""

import sys

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study(effect=1.2)

result = skt.evaluate(skt.make_signature_pipeline(n_features=5), study)
print(result, skt.signature_table(result), sep="\n")
print("The model of all features, less the signature:", result.full_model.less(result), sep="\n")
skt.plot_nomogram(result).figure_.savefig("nomogram.png")
print("Saved nomogram.png")
