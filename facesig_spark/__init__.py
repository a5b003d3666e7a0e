"""Find copies of video by who is on screen when.

The names in __init__.pyi load on first use, so that commands and Spark's workers start quickly.
"""

import os

import lazy_loader

# onnxruntime and the model hub's clients report to their makers unless these are set when they
# load. Every process of a run imports this package first, executors and decoders included.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
