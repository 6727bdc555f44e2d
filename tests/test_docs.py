"""Run the Python in the README and the manual."""

import re
from pathlib import Path

import pytest

import sktexture as skt

ROOT = Path(__file__).parents[1]
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in p.read_text("utf-8")
]


@pytest.mark.filterwarnings("ignore:.*features are significant")  # the study here is small
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = skt.simulate_study(16, size=24)
    for image in study.images:
        skt.write_image(image, f"{image.name}.png")
    study.frame.assign(path=study.frame.id + ".png").to_csv("labels.csv", index=False)
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    assert "skt." in code
    exec(compile(code, str(page), "exec"), {"__name__": "__main__"})


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^   (\w+)$", (ROOT / "docs/api.rst").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(set(skt.__all__) - {"__version__", "exceptions"})
