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
templates_path = ["templates"]
exclude_patterns = ["templates"]
