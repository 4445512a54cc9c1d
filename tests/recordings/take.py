"""One take of a page: its frames on a virtual clock, and the truth about them."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from browser import Tab

PAGES = Path(__file__).resolve().parent / "pages"


@dataclass
class Frame:
    png: bytes
    pointer: str | None
    x: int
    y: int
    dropped: bool


class Take:
    def __init__(self, tab: Tab, fps: int, screenshots: dict[str, bytes]) -> None:
        """`screenshots` is shared between takes, so that each state of a page is drawn once."""
        self.tab, self.fps, self.screenshots = tab, fps, screenshots
        self.frames: list[Frame] = []
        self.steps: list[dict[str, Any]] = []
        self.drops: list[tuple[float, float]] = []
        self.size = (0, 0)
        self.x = self.y = 0
        self.has_pointer = self.pressed = False

    @property
    def now(self) -> float:
        return len(self.frames) / self.fps

    def count(self, seconds: float) -> int:
        """Rounds to thirtieths of a second, so that both rates keep the same times."""
        return max(1, round(seconds * 30)) * self.fps // 30

    def open(self, page: str, width: int = 1100, height: int = 700) -> None:
        self.size = (width, height)
        self.tab.open(f"{(PAGES / page).as_uri()}?fps={self.fps}", width, height)

    def mouse(self, event: str, **details: object) -> None:
        held = {"button": "left" if self.pressed else "none", "buttons": int(self.pressed)}
        self.tab.call(
            "Input.dispatchMouseEvent", type=event, x=self.x, y=self.y, **(held | details)
        )

    def shoot(self) -> None:
        # The browser's own update of what is hovered would come at a time of its choosing.
        over_another = self.tab.run("beginFrame", self.x, self.y)
        if self.has_pointer and (over_another or self.pressed):
            self.mouse("mouseMoved")
        state, pointer = self.tab.run("endFrame")
        if state not in self.screenshots:
            shot = self.tab.call("Page.captureScreenshot", optimizeForSpeed=True)
            self.screenshots[state] = base64.b64decode(shot["data"])
        dropped = any(start <= self.now < end for start, end in self.drops)
        shown = pointer if self.has_pointer else None
        self.frames.append(Frame(self.screenshots[state], shown, self.x, self.y, dropped))

    def wait(self, seconds: float) -> None:
        for _ in range(self.count(seconds)):
            self.shoot()

    def note_step(self, action: str, start: float, **details: object) -> None:
        blank = dict.fromkeys(["x", "y", "target", "text", "result", "response_seconds"])
        self.steps.append(
            {
                "action": action,
                "from": round(start, 4),
                "to": round(self.now, 4),
                **blank,
                **details,
            }
        )
        self.tab.run("endStep")

    def truth(self) -> dict[str, Any]:
        page = self.tab.run("truth")
        for step, response in zip(self.steps, page.pop("responses"), strict=True):
            step.update(response)
        # Frames are numbered as the file holds them.
        for duration in page["durations"]:
            for end in ("first", "last"):
                duration[end] -= sum(frame.dropped for frame in self.frames[: duration[end]])
        kept = sum(not frame.dropped for frame in self.frames)
        return {
            "fps": self.fps,
            "size": self.size,
            "frames": kept,
            "dropped": self.drops,
            **page,
            "steps": self.steps,
        }
