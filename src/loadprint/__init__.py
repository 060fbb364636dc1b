"""Tell what kind of consumer is behind an electricity meter from its interval readings."""

import lazy_loader

# Names load on first use, so that classifying never pays for scikit-learn or JAX.
# __init__.pyi lists them, for this loader and for type checkers alike.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
