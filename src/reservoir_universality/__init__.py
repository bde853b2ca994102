"""The library behind the companion to Yasumoto and Tanaka's paper on the universality of reservoir systems."""

import lazy_loader

# The names are listed in __init__.pyi. Loading them late lets the command line start, and take Ctrl-C, at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
