"""What a person does with a mouse, a finger and a keyboard, at a person's speed."""

import math
import random

from take import Take

KEYS = {"\b": ("Backspace", 8, ""), "\n": ("Enter", 13, "\r")}


class User:
    def __init__(
        self, take: Take, seed: int, pace: float = 1, pointer: tuple[int, int] | None = (620, 420)
    ) -> None:
        """A `pace` above 1 is slower."""
        self.take, self.pace = take, pace
        self.vary = random.Random(seed).uniform
        if pointer:
            take.has_pointer = True
            take.x, take.y = pointer

    def pause(self, seconds: float) -> None:
        self.take.wait(seconds * self.pace)

    def aim(self, selector: str) -> tuple[int, int, str]:
        (x, y, width, height), label = self.take.tab.run("describe", selector)
        across, down = min(width, 120) * self.vary(0.3, 0.7), height * self.vary(0.45, 0.7)
        return round(x + across), round(y + down), label

    def move(self, x: int, y: int, seconds: float | None = None) -> None:
        """Follows an arc that eases at both ends and runs a little past its goal."""
        take = self.take
        dx, dy = x - take.x, y - take.y
        count = take.count(seconds or (0.25 + math.hypot(dx, dy) / 2200) * self.pace)
        bend, overshoot = self.vary(-0.12, 0.12), self.vary(0.1, 0.25)
        for index in range(1, count + 1):
            time = index / count
            eased = time**3 * (10 - 15 * time + 6 * time**2)
            left = 1 - eased - overshoot * time**4 * math.sin(math.pi * time)
            aside = bend * math.sin(math.pi * eased)
            take.x = min(max(round(x - dx * left - dy * aside), 0), take.size[0] - 1)
            take.y = min(max(round(y - dy * left + dx * aside), 0), take.size[1] - 1)
            take.shoot()

    def hover(self, selector: str, seconds: float = 0.15) -> str:
        x, y, label = self.aim(selector)
        self.move(x, y)
        self.pause(seconds)
        return label

    def press(self, down: bool) -> None:
        self.take.pressed = down
        self.take.mouse("mousePressed" if down else "mouseReleased", button="left", clickCount=1)

    def click(self, selector: str, then: float = 0.3) -> None:
        if self.take.has_pointer:
            label = self.hover(selector)
        else:
            # The browser times an emulated touch by the real clock, so a finger is a hidden mouse.
            self.take.x, self.take.y, label = self.aim(selector)
        start = self.take.now
        self.press(True)
        self.take.wait(0.1)
        self.press(False)
        self.take.note_step("click", start, x=self.take.x, y=self.take.y, target=label)
        self.pause(then)

    def drag(self, selector: str, onto: str) -> None:
        label = self.hover(selector)
        start, x, y = self.take.now, self.take.x, self.take.y
        self.press(True)
        self.take.wait(0.1)
        self.move(*self.aim(onto)[:2], seconds=0.7)
        self.take.wait(0.1)
        self.press(False)
        self.take.note_step("drag", start, x=x, y=y, target=label)

    def scroll(self, pixels: int, notches: int = 1) -> None:
        """The page glides for one long turn of the wheel, and leaps for each of several notches."""
        start = self.take.now
        for notch in range(notches):
            if notch:
                self.take.wait(self.vary(0.1, 0.2))
            self.take.mouse("mouseWheel", deltaX=0, deltaY=pixels / notches)
        self.take.note_step("scroll", start, x=self.take.x, y=self.take.y)

    def type(self, keys: str) -> None:
        """Keys that end with Enter are a command."""
        start, text = self.take.now, ""
        for index, typed in enumerate(keys):
            if index:
                self.pause(self.vary(0.05, 0.13) + 0.2 * (typed in KEYS))
            key, code, written = KEYS.get(typed, (typed, 0, typed))
            which = {"key": key, "windowsVirtualKeyCode": code}
            self.take.tab.call("Input.dispatchKeyEvent", type="keyDown", text=written, **which)
            self.take.tab.call("Input.dispatchKeyEvent", type="keyUp", **which)
            text = text[:-1] if typed == "\b" else text + typed
        (x, y, width, height), label = self.take.tab.run("describe", ":focus")
        place = {"x": x + width // 2, "y": y + height // 2, "target": label}
        self.take.note_step(
            "command" if text.endswith("\n") else "type", start, text=text.strip(), **place
        )
