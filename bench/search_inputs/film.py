"""A film: shots with camera moves and moving figures, joined by cuts, fades and dissolves."""

import math
import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from .scenery import Picture, landscape
from .truth import Event, Truth, encode

FPS = 24
SIZE = (1280, 720)
MOVES = ["still", "pan", "fast pan", "zoom", "handheld", "pan and rest", "flash", "figure"]
JOINS = ["cut"] * 6 + ["same place", "dissolve", "fade"]


class Shot:
    """Drawn at half size, which also gives it the softness of a lens."""

    def __init__(self, rng: random.Random, place: Picture, move: str) -> None:
        self.place, self.move = place, move
        self.x, self.y = rng.uniform(600, 1000), rng.uniform(350, 550)
        self.scale = rng.uniform(0.8, 1.3)
        self.heading = rng.choice([-1, 1])
        self.figure = landscape(rng, 150, 260)

    def picture(self, frame: int) -> Picture:
        t = frame / FPS
        x, y, scale, angle = self.x, self.y, self.scale, 0.0
        if self.move == "pan":
            x += self.heading * 70 * t
        elif self.move == "fast pan":
            x += self.heading * 420 * t
        elif self.move == "zoom":
            scale *= 1.25**t
        elif self.move == "handheld":
            x += 14 * math.sin(5 * t) + 4 * math.sin(23 * t)
            y += 9 * math.sin(7 * t)
            angle = 1.5 * math.sin(3 * t)
        elif self.move == "pan and rest":
            x += self.heading * 130 * math.tanh(4 * (t - 0.9))
        view = cv2.getRotationMatrix2D((x, y), angle, scale)
        view[:, 2] = view[:, 2] + np.array([320 - x, 180 - y])
        picture = cv2.warpAffine(self.place, view, (640, 360), borderMode=cv2.BORDER_REFLECT)
        if self.move in ("figure", "still"):
            left = int(245 + (230 if self.move == "figure" else 12) * math.sin(1.6 * t))
            picture[100:, left : left + 150] = self.figure
        if self.move == "flash" and frame in (20, 21, 33):
            picture = cv2.convertScaleAbs(picture, alpha=1.3, beta=70)
        return np.asarray(picture, np.uint8)


def pictures(rng: random.Random, shots: int, truth: Truth) -> Iterator[Picture]:
    moves, joins = rng.sample(MOVES, len(MOVES)), rng.sample(JOINS, len(JOINS))
    shot, at = Shot(rng, landscape(rng, 1600, 900), moves[-1]), 0
    for number in range(shots):
        length = rng.choice([12, 40, 50, 60, 80])
        yield from (shot.picture(at + frame) for frame in range(length))
        at += length
        if number == shots - 1:
            return
        join = joins[number % len(joins)]
        place = shot.place if join == "same place" else landscape(rng, 1600, 900)
        following = Shot(rng, place, moves[number % len(moves)])
        if join == "same place":
            following.scale = 2.2
        span = {"dissolve": rng.choice([12, 24]), "fade": rng.choice([16, 36])}.get(join, 0)
        truth.events.append(Event(join if span else "cut", truth.frames, truth.frames + span))
        truth.states += 1
        for frame in range(span):
            share = (frame + 1) / (span + 1)
            old, new = 1 - share, share
            if join == "fade":
                old, new = max(0, 1 - 2.2 * share), max(0, 2.2 * share - 1.2)
            mixed = cv2.addWeighted(shot.picture(at + frame), old, following.picture(frame), new, 0)
            yield np.asarray(mixed, np.uint8)
        shot, at = following, span


def make(video: Path, seed: int, shots: int = 19) -> None:
    rng, truth = random.Random(seed), Truth(FPS)
    grain = np.random.default_rng(seed).integers(0, 7, (SIZE[1] + 64, SIZE[0]), np.uint8)

    def planes() -> Iterator[memoryview]:
        for picture in pictures(rng, shots, truth):
            yuv = cv2.cvtColor(cv2.resize(picture, SIZE), cv2.COLOR_RGB2YUV_I420)
            top = rng.randrange(64)
            yuv[: SIZE[1]] += grain[top : top + SIZE[1]]
            truth.frames += 1
            yield yuv.data

    encode(video, SIZE, FPS, 25, planes())
    truth.save(video)
