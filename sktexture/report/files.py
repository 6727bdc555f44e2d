"""The files in a study's folder. Each is checked before the work, and never replaces an input."""

from pathlib import Path

from sktexture.io.outputs import check_file

PREDICTIONS, METRICS, PAGE = "predictions.csv", "metrics.csv", "report.html"
FILES = (PREDICTIONS, METRICS, PAGE)


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that holds an earlier report, or cannot take one."""
    for name in FILES:
        check_file(folder / name, overwrite)
