"""A screen recording: scripted events amid a caret, a pointer, a spinner and a camera."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from .desktop import THEMES, Desktop
from .scenery import Picture, Presenter
from .truth import Event, Truth, encode

Frames = Iterator[None]

SUBJECTS = [
    "Upload",
    "Payment",
    "Checkout",
    "Database",
    "Session",
    "Webhook",
    "Migration",
    "Backup",
    "Render",
    "Import",
    "Login",
    "Export",
    "Socket",
    "Worker",
    "Invoice",
    "Thumbnail",
    "Gateway",
    "Scheduler",
    "Compiler",
    "Profile",
]
FAULTS = [
    "failed with status",
    "timed out after",
    "was rejected by rule",
    "lost its lock on row",
    "exceeded quota by",
    "crashed in thread",
    "could not reach port",
    "returned error code",
]
NAMES = [
    "items",
    "total",
    "request",
    "buffer",
    "config",
    "result",
    "client",
    "offset",
    "record",
    "handler",
]
ARROW = np.array([(0, 0), (0, 17), (4, 13), (7, 19), (10, 18), (7, 12), (12, 12)])


@dataclass(frozen=True)
class Setup:
    theme: str
    size: tuple[int, int]
    scale: float
    fps: int
    crf: int
    camera: bool


def source_code(rng: random.Random, functions: int) -> list[str]:
    lines = []
    for _ in range(functions):
        a, b, c, d = rng.sample(NAMES, 4)
        lines += [f"def load_{a}({b}, {c}):", f"    {d} = {b}.get({c}, {rng.randrange(100)})"]
        if rng.random() < 0.6:
            lines += [f"    for {a} in {d}:", f"        if {a} > {c}:", f"            {b}.add({a})"]
        lines += [f"    return {d}", ""]
    return lines


class Script:
    """Each action changes the desktop and yields once per frame."""

    def __init__(self, rng: random.Random, setup: Setup) -> None:
        self.rng, self.fps, self.truth = rng, setup.fps, Truth(setup.fps)
        self.desktop = Desktop(setup.size, setup.scale, THEMES[setup.theme], source_code(rng, 40))
        self.subjects = rng.sample(SUBJECTS, len(SUBJECTS))
        self.page = np.asarray(self.desktop.draw())

    def message(self) -> str:
        return f"{self.subjects.pop()} {self.rng.choice(FAULTS)} {self.rng.randrange(100, 999)}"

    def show(self, seconds: float) -> Frames:
        self.page = np.asarray(self.desktop.draw())
        yield from (None for _ in range(max(1, round(seconds * self.fps))))

    def state(self, seconds: float, kind: str = "", box: str = "", text: str = "") -> Frames:
        """A picture that a person would call distinct; with a kind, one that must be found."""
        first = self.truth.frames
        yield from self.show(seconds)
        self.truth.states += 1
        if kind:
            where = self.desktop.boxes.get(box)
            self.truth.events.append(Event(kind, first, self.truth.frames - 1, where, text))

    def rest(self) -> float:
        return self.rng.uniform(0.8, 2.2)

    def toast(self, seconds: float, slides: bool) -> Frames:
        text, colour = self.message(), self.rng.choice(["#c62828", "#2e7d32", "#323232"])
        for step in range(1, self.fps // 5 if slides else 0):
            self.desktop.toast = (text, colour, step / (self.fps // 5))
            yield from self.show(0)
        self.desktop.toast = (text, colour, 1)
        yield from self.state(seconds, "toast" if seconds else "one frame", "toast", text)
        self.desktop.toast = None
        yield from self.state(self.rest())

    def brief(self, field: str, box: str, seconds: float) -> Frames:
        before, text = getattr(self.desktop, field), self.message()
        setattr(self.desktop, field, text)
        yield from self.state(seconds, box if seconds else "one frame", box, text)
        setattr(self.desktop, field, before)
        yield from self.state(self.rest())

    def command(self) -> Frames:
        terminal = self.desktop.terminal
        typed = f"python manage.py {self.rng.choice(NAMES)} --all"
        for letter in typed:
            terminal[-1] += letter
            yield from self.show(self.rng.choice([0.07, 0.07, 0.1, 0.13, 0.3]))
        yield from self.state(1.6, "typing", "terminal", typed)
        for _ in range(2):
            text = self.message()
            terminal[-1:] = [text] if terminal[-1][0] != "$" else [terminal[-1], text]
            yield from self.state(self.rest(), "terminal line", "terminal", text)
        terminal.append("$ ")
        yield from self.state(self.rest())

    def scroll(self, smooth: bool) -> Frames:
        for step in range(self.fps if smooth else 6):
            self.desktop.scrolled += 500 / self.fps * (1 - step / self.fps) if smooth else 57
            yield from self.show(0 if smooth else 0.13)
        yield from self.state(self.rest(), "scroll")

    def slides(self) -> Frames:
        for _ in range(2):
            self.desktop.slide = [f"Why the {self.subjects.pop().lower()} matters"]
            yield from self.state(self.rest(), "slide", "title", self.desktop.slide[0])
            for _ in range(2):
                self.desktop.slide.append(self.message())
                yield from self.state(self.rest(), "bullet", "bullet", self.desktop.slide[-1])
        self.desktop.slide = []
        yield from self.state(self.rest(), "window")

    def play(self) -> Frames:
        actions: list[Callable[[], Frames]] = [
            lambda: self.toast(1.2, slides=True),
            lambda: self.toast(0.5, slides=False),
            lambda: self.toast(0, slides=False),
            lambda: self.brief("status", "status", 0),
            lambda: self.brief("status", "status", 0.3),
            lambda: self.brief("inline_error", "inline", 0),
            lambda: self.brief("dialog", "dialog", 1.5),
            lambda: self.scroll(smooth=True),
            lambda: self.scroll(smooth=False),
            lambda: self.show(4),
            self.command,
            self.slides,
        ]
        yield from self.show(1.5)
        for action in self.rng.sample(actions, len(actions)):
            yield from action()


class Distractions:
    """What moves on a screen and means nothing."""

    def __init__(self, rng: random.Random, setup: Setup, desktop: Desktop) -> None:
        self.rng, self.setup, self.desktop = rng, setup, desktop
        self.ink = ImageColor.getrgb(desktop.theme.text)
        self.camera_size = (setup.size[0] // 5, setup.size[1] // 4)
        self.presenter = Presenter(rng, 256, 180)
        self.pointer = self.origin = self.target = np.array(setup.size) * 0.5
        self.leaves, self.arrives = 0.0, 0.1

    def draw(self, picture: Picture, seconds: float) -> None:
        scale, (width, height) = self.setup.scale, self.setup.size
        if not self.desktop.slide:
            if seconds % 1.06 < 0.53:
                _, top, right, _ = self.desktop.boxes["terminal"]
                corner = (right + round(9 * scale), top + round(13 * scale))
                cv2.rectangle(picture, (right + 2, top), corner, self.ink, -1)
            centre, radius = (width - round(60 * scale), round(30 * scale)), round(12 * scale)
            turn, thickness = seconds * 400, round(3 * scale)
            cv2.ellipse(picture, centre, (radius, radius), turn, 0, 270, self.ink, thickness)
        if self.setup.camera:
            w, h = self.camera_size
            face = self.presenter.picture(seconds, 1 / self.setup.fps)
            picture[height - h - 40 : height - 40, width - w - 16 : width - 16] = cv2.resize(
                face, (w, h)
            )
        if seconds >= self.arrives:
            self.origin = self.target
            self.target = np.array([self.rng.uniform(0.05, 0.9) * side for side in self.setup.size])
            self.leaves = seconds + self.rng.choice([0, 0.3, 1, 2.5])
            self.arrives = self.leaves + self.rng.uniform(0.4, 1.5)
        gone = max(0, seconds - self.leaves) / (self.arrives - self.leaves)
        tip = self.origin + (self.target - self.origin) * (1 - math.cos(math.pi * gone)) / 2
        arrow = [(ARROW * scale + tip).astype(np.int32)]
        cv2.fillPoly(picture, arrow, (255, 255, 255))
        cv2.polylines(picture, arrow, True, (0, 0, 0), round(scale), cv2.LINE_AA)


def make(video: Path, seed: int, setup: Setup) -> None:
    rng = random.Random(seed)
    script = Script(rng, setup)
    distractions = Distractions(rng, setup, script.desktop)

    def planes() -> Iterator[memoryview]:
        picture = script.page.copy()
        for _ in script.play():
            np.copyto(picture, script.page)
            distractions.draw(picture, script.truth.frames / setup.fps)
            script.truth.frames += 1
            yield cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).data

    encode(video, setup.size, setup.fps, setup.crf, planes())
    script.truth.save(video)
