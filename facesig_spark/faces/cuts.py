"""Tell a cut from motion: the picture changes much more than it did a moment before."""

import numpy as np
from PIL import Image

THUMBNAIL = (32, 18)
MIN_CHANGE = 6.0  # mean grey levels, of 255; a cut inside a quarter of the picture must pass
SURE_CHANGE = 35.0
MIN_RISE = 2.0
SAMPLES_REMEMBERED = 3


class CutFinder:
    def __init__(self) -> None:
        self._recent: list[np.ndarray] = []

    def is_cut(self, rgb: np.ndarray) -> bool:
        """Whether this sample, the next in time, starts a shot."""
        small = Image.fromarray(rgb[:, :, 1]).resize(THUMBNAIL, Image.Resampling.BOX)
        self._recent = [*self._recent[-SAMPLES_REMEMBERED:], np.asarray(small, np.float32)]
        if len(self._recent) < 3:
            return False
        *before, change = np.abs(np.diff(self._recent, axis=0)).mean(axis=(1, 2))
        return bool(change > np.clip(MIN_RISE * np.mean(before), MIN_CHANGE, SURE_CHANGE))
