import json
import os
import subprocess
import sys

import numpy as np

PROGRAM = """
import numpy as np, sktexture as skt
rng = np.random.default_rng(0)
volume = skt.Image(rng.normal(size=(3, 16, 16)), rng.random((3, 16, 16)) < 0.97, 2)
steps = [skt.IBSIExtractor(levels=4), skt.HistogramStats(), skt.GLCMExtractor(levels=256),
         skt.GLCMExtractor(window=3), skt.WaveletEnergyExtractor(n_levels=1)]
values = np.hstack([step.fit_transform([volume])[0] for step in steps]).tolist()
"""


def test_the_kernels_give_the_same_features_as_plain_python():
    command = [sys.executable, "-c", PROGRAM + "print(values)"]
    run = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    compiled = {}
    exec(PROGRAM, compiled)
    np.testing.assert_allclose(json.loads(run.stdout), compiled["values"], rtol=1e-5, atol=1e-9)
