"""Pictures with the statistics of photographs, and a presenter to put in a corner."""

import math
import random

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]


def landscape(rng: random.Random, width: int, height: int) -> Picture:
    """Overlapping shapes of all sizes under uneven light: the "dead leaves" image model."""
    noise = np.random.default_rng(rng.getrandbits(32))
    base = noise.uniform(50, 170) + noise.uniform(-25, 25, 3)
    spread = rng.uniform(20, 50)
    canvas = np.full((height, width, 3), base, np.float32)
    for size in sorted((0.4 * rng.random() ** 5 + 0.006 for _ in range(400)), reverse=True):
        colour = (base + noise.normal(0, spread) + noise.normal(0, 14, 3)).tolist()
        x, y = rng.randrange(width), rng.randrange(height)
        w, h = (int(size * height * rng.uniform(0.4, 1.2)) + 1 for _ in range(2))
        if rng.random() < 0.7:
            cv2.ellipse(canvas, (x, y), (w, h), rng.uniform(0, 180), 0, 360, colour, -1)
        else:
            cv2.rectangle(canvas, (x, y), (x + w, y + h), colour, -1)
    for across, strength in ((4, 18), (24, 8), (width // 6, 4)):
        light = noise.normal(0, strength, (across * height // width + 2, across))
        smooth = cv2.resize(
            light.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC
        )
        canvas += smooth[..., None]
    soft = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.8, 2))
    return np.clip(soft, 0, 255).astype(np.uint8)


class Presenter:
    """A head that sways, talks and sometimes rests, seen by a noisy camera."""

    def __init__(self, rng: random.Random, width: int, height: int) -> None:
        self.room = landscape(rng, width, height)
        self.noise = np.random.default_rng(rng.getrandbits(32))
        self.phase = 0.0

    def picture(self, seconds: float, step: float) -> Picture:
        if seconds % 9 < 6.5:
            self.phase += step
        picture = self.room.copy()
        height, width = picture.shape[:2]
        sway = 0.07 * math.sin(self.phase * 1.7) + 0.03 * math.sin(self.phase * 4.3)
        x, y = int(width * (0.5 + sway)), int(height * (0.45 + 0.04 * math.sin(self.phase * 2.9)))
        r = height // 4

        def oval(dx: float, dy: float, w: float, h: float, colour: tuple[int, int, int]) -> None:
            centre, axes = (int(x + dx * r), int(y + dy * r)), (int(w * r) + 1, int(h * r) + 1)
            cv2.ellipse(picture, centre, axes, 0, 0, 360, colour, -1, cv2.LINE_AA)

        oval(0, 2.2, 1.8, 1.2, (40, 50, 90))
        oval(0, -0.25, 0.85, 0.95, (45, 30, 25))
        oval(0, 0.1, 0.75, 0.95, (215, 165, 140))
        oval(-0.3, -0.1, 0.12, 0.06, (40, 30, 30))
        oval(0.3, -0.1, 0.12, 0.06, (40, 30, 30))
        oval(0, 0.55, 0.25, 0.12 * abs(math.sin(self.phase * 11)), (110, 40, 45))
        grain = self.noise.normal(0, 3, (height, width, 1))
        return np.clip(cv2.GaussianBlur(picture, (0, 0), 1) + grain, 0, 255).astype(np.uint8)
