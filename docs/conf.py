"""Build the manual with: sphinx-build -W docs docs/_build."""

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
autodoc_default_options = {"members": True, "inherited-members": "BaseEstimator,object"}
napoleon_use_ivar = True
napoleon_use_rtype = False
templates_path = ["_templates"]
