"""R's behaviour in Python: its random stream, optimisers, factors, formulas and data."""

import lazy_loader

# At once, or importing the folder optim/ first would put it in the function's place.
from rnnport.r.optim import optim as optim

# The public names stand in __init__.pyi; each module loads when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
