"""Run the Python in the README and the manual."""

import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

import sktexture as skt
from sktexture.cli import main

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


def test_the_tutorial_leads_from_an_export_to_predictions(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/tutorial.md").read_text("utf-8").partition("## Other questions")[0]
    runpy.run_path(str(ROOT / re.search(r"^python (\S+)$", text, re.MULTILINE)[1]))
    assert "\n".join(Path("outcomes.csv").read_text("utf-8").splitlines()[:3]) in text
    for command in re.findall(r"^sktexture (.+)$", text, re.MULTILINE):
        assert main(command.split()) == 0
    assert f"sktexture predict {Path('results/model.skops')} " in capsys.readouterr().out
    scores = pd.read_csv("scores.csv").merge(pd.read_csv("new.csv"), on="id").sort_values("path")
    assert scores.score[1::2].mean() > scores.score[::2].mean()  # every second one is malignant


def test_the_readme_lists_every_page():
    linked = set(
        re.findall(
            r"^\| \[.*?\]\(docs/(\S+)\)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE
        )
    )
    assert linked == {page.name for page in ROOT.glob("docs/*.md")} - {"index.md"} | {"api.rst"}


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^   (\w+)$", (ROOT / "docs/api.rst").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(set(skt.__all__) - {"__version__", "exceptions"})
