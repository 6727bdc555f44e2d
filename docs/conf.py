"""Build the manual with: sphinx-build -W docs docs/_build."""

from pathlib import Path

import sktexture
from sktexture.features.family import all_families

project = "sktexture"
release = sktexture.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_show_copyright = False
default_role = "literal"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,object",
    "exclude-members": "get_metadata_routing,set_output,score,set_fit_request,set_score_request",
}
napoleon_use_ivar = True
strip_signature_backslash = True  # keeps the underscore that ends a fitted attribute
napoleon_use_rtype = False
templates_path = ["_templates"]


def write_feature_list(app):
    """Generate the page of formulas from the library's own catalogue."""
    lines = ["# Feature list"]
    for prefix, family in all_families().items():
        lines += [
            f"\n## {family.title}\n\n{family.symbols}\n",
            "| Feature | IBSI | Formula | Other names |",
            "|-|-|-|-|",
        ]
        for row in sktexture.ibsi_features().filter(regex=f"^{prefix}_", axis=0).itertuples():
            others = [
                f"{who}`{name}`"
                for who, name in [("", row.sktexture), ("PyRadiomics ", row.pyradiomics)]
                if name
            ]
            cells = [f"{row.name}<br>`{row.Index}`", row.identifier, f"${row.formula}$"]
            lines.append(f"| {' | '.join(cells)} | {'<br>'.join(others)} |")
    page = Path(app.srcdir, "generated", "features.md")
    page.parent.mkdir(exist_ok=True)
    page.write_text("\n".join(lines), encoding="utf-8")


def setup(app):
    app.connect("builder-inited", write_feature_list)
