"""Find the faces in a picture with YuNet."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from av.video.reformatter import VideoReformatter

from facesig_spark.faces.networks import load_network
from facesig_spark.video.pictures import Picture

# Every picture is scaled to this area, so that a copy of any size shows the same faces.
AREA = 448 * 252
MIN_SCORE = 0.7
MIN_WIDTH = 12
STRIDES = (8, 16, 32)


class Face(NamedTuple):
    """Points are x + iy, in pixels of the picture at the detector's zoom."""

    landmarks: np.ndarray  # eyes, tip of the nose, corners of the mouth
    centre: complex
    width: float
    score: float


def zoom_of(picture: Picture) -> float:
    return (AREA / picture.area) ** 0.5


class Detector:
    def __init__(self, file: Path) -> None:
        self._network, self._scaler = load_network(file), VideoReformatter()

    def scaled(self, picture: Picture) -> np.ndarray:
        return picture.rgb(zoom_of(picture), self._scaler)

    def faces(self, scaled: np.ndarray) -> list[Face]:
        height, width, _ = scaled.shape
        padded = np.zeros((1, 3, height + -height % 32, width + -width % 32), np.float32)
        padded[0, ::-1, :height, :width] = scaled.transpose(2, 0, 1)
        outputs = self._network.run(None, {"input": padded})
        candidates = []
        for level, stride in enumerate(STRIDES):
            is_face, is_object, boxes, points = (output[0] for output in outputs[level::3])
            scores = np.sqrt(is_face * is_object).ravel()
            for cell in np.flatnonzero(scores >= MIN_SCORE).tolist():
                row, column = divmod(cell, padded.shape[3] // stride)
                corner = complex(column, row)
                face = Face(
                    (corner + points[cell].view(np.complex64)) * stride,
                    (corner + complex(*boxes[cell, :2])) * stride,
                    float(np.exp(boxes[cell, 2])) * stride,
                    float(scores[cell]),
                )
                candidates.append(face)
        faces: list[Face] = []
        for face in sorted(candidates, key=lambda face: -face.score):
            if all(abs(face.centre - kept.centre) > kept.width / 2 for kept in faces):
                faces.append(face)
        return [face for face in faces if face.width >= MIN_WIDTH]
