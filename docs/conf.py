"""Build the manual with: sphinx-build -W docs docs/_build."""

from pathlib import Path

import sktexture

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
    "exclude-members": "get_metadata_routing,set_output",
}
napoleon_use_ivar = True
strip_signature_backslash = True  # keeps the underscore that ends a fitted attribute
napoleon_use_rtype = False
templates_path = ["_templates"]


MATRIX = (
    "$p_{ij}$ is the share of the $M$ %s that have level $i$ and %s $j$, with marginals $p_i$ and "
    "$p_j$ and means $\\mu_i$ and $\\mu_j$. $N$ counts the pixels, once per merged direction."
)
FAMILIES = {
    "morph": (
        "Morphology",
        r"$V$ and $A$ are those of the mesh, $v$ its vertices, and $\lambda$ the eigenvalues of "
        r"the covariance of the $N_m$ voxel centres $r$. The $N$ intensities $x$ have mean $\mu$, "
        r"and $w_{kl} = 1 / \lVert r_k - r_l \rVert$.",
    ),
    "loc": ("Local intensity", "$m_k$ is the mean in a sphere of 1 cm³ around voxel $k$."),
    "stat": (
        "Statistics",
        "Of the $N$ intensities $x$, with linearly interpolated percentiles $P$.",
    ),
    "ih": (
        "Intensity histogram",
        "Here $x$ is the grey level. Level $i$ has count $n_i$, share $p_i$ and gradient "
        "$g_i = (n_{i+1} - n_{i-1}) / 2$, one-sided at the ends.",
    ),
    "ivh": (
        "Intensity-volume histogram",
        r"$\nu_i$ is the share of the ROI at intensity $i$ or more, and $\gamma_i$ the place of "
        "$i$ in the range, from 0 to 1.",
    ),
    "cm": (
        "Co-occurrence",
        "$p_{ij}$ is the share of neighbour pairs with levels $i$ and $j$, of $N_g$. $d_k$ and "
        "$s_k$ sum it where $|i - j| = k$ and where $i + j = k$. $H_X$ is its marginal's entropy.",
    ),
    "rlm": ("Run length", MATRIX % ("runs", "length")),
    "szm": ("Size zone", MATRIX % ("zones", "size")),
    "dzm": ("Distance zone", MATRIX % ("zones", "distance to the edge")),
    "ngt": (
        "Neighbourhood grey tone difference",
        "Of the $N$ pixels that have neighbours, the share $p_i$ has level $i$, and $s_i$ sums "
        "their distances from their neighbours' mean. Sums run over the $N_p$ levels that occur.",
    ),
    "ngl": ("Neighbouring grey level dependence", MATRIX % ("pixels", "dependence")),
}


def write_feature_list(app):
    """Generate the page of formulas from the library's own catalogue."""
    lines = ["# Feature list"]
    for family, (title, symbols) in FAMILIES.items():
        lines += [
            f"\n## {title}\n\n{symbols}\n",
            "| Feature | IBSI | Formula | Other names |",
            "|-|-|-|-|",
        ]
        for row in sktexture.ibsi_features().filter(regex=f"^{family}_", axis=0).itertuples():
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
