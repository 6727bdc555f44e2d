"""Draw nomogram.png, from simulated cases."""

from pathlib import Path

import numpy as np

import sktexture as skt

study, rng = skt.simulate_study(60, size=32, effect=0.4), np.random.default_rng(0)
is_grainy = study.target == "grainy"
X = study.X.assign(
    age=rng.normal(58 + 8 * is_grainy, 10).round(),
    smoker=np.where(rng.random(len(study)) < 0.3 + 0.3 * is_grainy, "yes", "no"),
)
result = skt.evaluate(skt.make_signature_pipeline(4), X, study.target, study.groups)
skt.plot_nomogram(result).figure_.savefig(Path(__file__).with_name("nomogram.png"), dpi=90)
