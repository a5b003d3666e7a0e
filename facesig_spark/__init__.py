"""Find copies of video by who is on screen when.

The names in __init__.pyi load on first use, so that commands and Spark's workers start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
