"""Settings for Sphinx, with which `make docs` builds the manual and the reference."""

from rnnport import __version__

project = "rnnport"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autosummary", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False

myst_heading_anchors = 3
default_role = "code"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
autodoc_typehints = "none"  # the docstrings give the types in words
napoleon_use_param = False
# scikit-learn adds these, and its text for them points into its own manual.
ROUTING = [
    "get_metadata_routing",
    *(f"set_{method}_request" for method in ("fit", "partial_fit", "score")),
]
autodoc_default_options = {"exclude-members": ", ".join(ROUTING)}
templates_path = ["templates"]
exclude_patterns = ["templates"]
