"""Readers: `plan` cuts the inputs into splits, and `read` turns one into checked quartets.

Nothing here imports Spark, and Arrow loads on first use, so that `--help` stays quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
