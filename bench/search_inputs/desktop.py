"""Draws an editor with a terminal, or a slide, from a description of what is open."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from .truth import Box


class Theme(NamedTuple):
    page: str
    panel: str
    line: str
    text: str
    dim: str
    keyword: str
    error: str


THEMES = {
    "light": Theme("#ffffff", "#f3f3f3", "#d0d0d0", "#1f1f1f", "#6e7781", "#0550ae", "#cf222e"),
    "dark": Theme("#1e1e1e", "#252526", "#454545", "#d4d4d4", "#858585", "#569cd6", "#f48771"),
}
FILES = ["src", "main.py", "config.py", "server.py", "routes.py", "tests", "README.md", "setup.cfg"]
TERMINAL_ROWS = 7


@cache
def font(name: str, pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"DejaVu{name}.ttf", pixels)


@dataclass
class Desktop:
    """Lengths are in points; `scale` is the display's pixels per point."""

    size: tuple[int, int]
    scale: float
    theme: Theme
    code: list[str]
    scrolled: float = 0
    terminal: list[str] = field(default_factory=lambda: ["$ "])
    status: str = "Ready"
    toast: tuple[str, str, float] | None = None  # text, colour, how far it has slid in
    dialog: str = ""
    inline_error: str = ""
    slide: list[str] = field(default_factory=list)
    boxes: dict[str, Box] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.width, self.height = (side / self.scale for side in self.size)

    def draw(self) -> Image.Image:
        image = Image.new("RGB", self.size, self.theme.page)
        self.pen = ImageDraw.Draw(image)
        if self.slide:
            self.text("title", 90, 70, self.slide[0], "Sans-Bold", 40, self.theme.keyword)
            for row, bullet in enumerate(self.slide[1:]):
                self.text("bullet", 110, 170 + 56 * row, f"• {bullet}", "Sans", 26, self.theme.text)
        else:
            self.draw_editor()
            self.draw_messages()
        return image

    def fill(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self.pen.rectangle([round(v * self.scale) for v in (left, top, right, bottom)], colour)

    def text(
        self, name: str, x: float, y: float, text: str, face: str, size: int, ink: str
    ) -> None:
        at = (round(x * self.scale), round(y * self.scale))
        chosen = font(face, round(size * self.scale))
        self.pen.text(at, text, ink, chosen)
        left, top, right, bottom = self.pen.textbbox(at, text, chosen)
        self.boxes[name] = (int(left), int(top), int(right), int(bottom))

    def draw_editor(self) -> None:
        theme, width, height = self.theme, self.width, self.height
        terminal_top = height - 40 - 18 * TERMINAL_ROWS
        for row, line in enumerate(self.code):
            y = 66 + 19 * row - self.scrolled
            if 30 < y < terminal_top:
                ink = theme.keyword if line.lstrip().startswith(("def", "return")) else theme.text
                self.text("number", 210, y, f"{row + 1:3}", "SansMono", 14, theme.dim)
                self.text("code", 256, y, line, "SansMono", 14, ink)
        self.fill(0, 0, width, 60, theme.panel)
        self.fill(0, 0, 200, height, theme.panel)
        self.fill(200, terminal_top, width, height, theme.page)
        self.fill(200, terminal_top, width, terminal_top + 1, theme.line)
        self.fill(0, height - 24, width, height, "#007acc")
        self.text("menu", 12, 8, "File    Edit    View    Run    Help", "Sans", 13, theme.text)
        for row, name in enumerate(FILES):
            self.text("file", 24, 70 + 22 * row, name, "Sans", 13, theme.text)
        for row, line in enumerate(self.terminal[-TERMINAL_ROWS:]):
            self.text(
                "terminal", 212, terminal_top + 8 + 18 * row, line, "SansMono", 13, theme.text
            )
        self.text("status", 12, height - 19, self.status, "Sans", 12, "#ffffff")

    def draw_messages(self) -> None:
        theme, width, height = self.theme, self.width, self.height
        self.text("inline", 420, 36, self.inline_error, "Sans", 12, theme.error)
        if self.toast:
            text, colour, slid = self.toast
            left = width - 400 * slid
            self.fill(left, 80, left + 380, 124, colour)
            self.text("toast", left + 16, 94, text, "Sans", 14, "#ffffff")
        if self.dialog:
            left, top = width / 2 - 220, height / 2 - 120
            self.fill(left - 1, top - 1, left + 441, top + 141, theme.line)
            self.fill(left, top, left + 440, top + 140, theme.panel)
            self.text("dialog", left + 24, top + 36, self.dialog, "Sans", 15, theme.text)
            self.fill(left + 340, top + 96, left + 420, top + 124, "#0e639c")
            self.text("button", left + 362, top + 102, "Close", "Sans", 13, "#ffffff")
