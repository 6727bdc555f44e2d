"""Loading a study from a label table or from class folders."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from sktexture.io import FileImage


def load_study(
    path: Any, image: str = "path", mask: str = "mask", label: str = "label", group: str = "patient"
) -> Bunch:
    """Load a study."""
    path = Path(path)
    if path.is_dir():
        files = sorted(path.glob("*/*.*"))
        names = [str(file.relative_to(path)) for file in files]
        frame, root = pd.DataFrame({image: names, label: [f.parent.name for f in files]}), path
    else:
        frame, root = pd.read_csv(path, dtype=str, keep_default_na=False), path.parent
    images = [
        FileImage(root / row[image], root / row[mask] if row.get(mask) else None)
        for row in frame.to_dict("records")
    ]
    groups = frame[group].to_numpy() if group in frame else None
    return Bunch(
        images=images,
        target=frame[label].to_numpy(),
        groups=groups,
        ids=frame[image].to_numpy(),
        frame=frame,
    )
