"""The bone paper: sym4, db4 and GLCM features compared, with statistical selection and an SVM.

python examples/osteosarcoma.py [labels.csv]
"""

import sys

import sktexture as skt

if len(sys.argv) > 1:
    study = skt.load_study(sys.argv[1])
else:
    print("No table given, so the images are simulated.")
    study = skt.simulate_study(20, size=288)

recipes = {name: skt.make_osteosarcoma_pipeline(name) for name in ("sym4", "db4", "glcm")}
comparison = skt.compare(recipes, study.images, study.target, study.groups)
print(comparison, comparison.differences.round(3), sep="\n\nDifferences in AUC\n")
