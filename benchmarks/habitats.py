"""The default model's AUC with and without three habitats, on the public tasks."""

from common import data_folder, show

# isort: split
from default_model import TASKS
from signature import MORE_TASKS

import sktexture as skt
from sktexture.workflows.recipes import make_recipe

rows = []
for task, (table, image, mask) in (TASKS | MORE_TASKS).items():
    study = skt.load_study(data_folder() / table, image=image, **({"mask": mask} if mask else {}))
    models = {"with": make_recipe("auto", habitats=3), "without": make_recipe("auto")}
    found = skt.compare(models, study, baseline=False, n_repeats=2)
    aucs = {name: result.main["estimate"] for name, result in found.results.items()}
    rows.append({"task": task, **aucs, **found.differences.iloc[0].add_prefix("gain ")})
show(rows, 3)
