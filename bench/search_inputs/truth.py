"""What a generated video is known to show, and the encoder that writes it."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass
class Event:
    """Something that can be seen whole from frame `first` to frame `last`."""

    kind: str
    first: int
    last: int
    box: Box | None = None
    text: str = ""


@dataclass
class Truth:
    fps: int
    frames: int = 0
    states: int = 1
    events: list[Event] = field(default_factory=list)

    def save(self, video: Path) -> None:
        video.with_suffix(".json").write_text(json.dumps(asdict(self)))

    @staticmethod
    def load(video: Path) -> "Truth":
        saved = json.loads(video.with_suffix(".json").read_text())
        events = [Event(**event) for event in saved.pop("events")]
        return Truth(**saved, events=events)


def encode(
    video: Path, size: tuple[int, int], fps: int, crf: int, pictures: Iterable[memoryview]
) -> None:
    """Writes yuv420p pictures as H.264, with a keyframe every two seconds."""
    source = f"-f rawvideo -pix_fmt yuv420p -s {size[0]}x{size[1]} -r {fps} -i -"
    codec = f"-c:v libx264 -preset superfast -crf {crf} -g {2 * fps} -sc_threshold 0"
    command = ["ffmpeg", "-v", "error", "-y", *source.split(), *codec.split(), str(video)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin is not None
        for picture in pictures:
            encoder.stdin.write(picture)
    if encoder.returncode:
        raise RuntimeError(f"ffmpeg could not write {video}")
