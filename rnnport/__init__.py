"""An R lab's neural network in Python, with R's own numbers."""

import lazy_loader

__version__ = "0.4.0"

# The public names stand in __init__.pyi; each module loads when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
