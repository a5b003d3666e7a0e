"""Videos that show their own time."""

import numpy as np
import pyarrow as pa
from av.video.reformatter import VideoReformatter
from PIL import Image

from facesig_spark.video.decoding import samples

STEADY = range(0, 8000, 40)


def clock(times, delay=0):
    """Frames whose time can be read from a row of black and white squares."""
    bits = np.unpackbits((np.array(times)[:, None] // 40).astype(np.uint8), axis=1) * 255
    squares = [Image.fromarray(np.kron(row, np.ones((16, 16), np.uint8))) for row in bits]
    return [(time + delay, image) for time, image in zip(times, squares, strict=True)]


def read_clock(path, start_ms=0, end_ms=None):
    scaler, shown = VideoReformatter(), {}
    for time, picture in samples(pa.OSFile(str(path)), start_ms, end_ms):
        shown[time] = 40 * int(
            np.packbits(picture.rgb(16 / picture.frame.height, scaler)[8, 8::16, 0] > 128)[0]
        )
    return shown


def on_time(start=0, end=8000):
    return {time: time for time in range(start, end, 200)}
