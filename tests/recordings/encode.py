"""Turns a take into a video. The pointer is drawn here, to spare a screenshot for each move."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from take import Frame, Take

FFMPEG = [os.environ.get("VIDEOARM_FFMPEG", "ffmpeg"), "-nostdin", "-v", "error", "-y"]
RAW = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
# Each pixel is x and y from the pointer's tip, its grey and its opacity.
Sprite = list[tuple[int, int, int, float]]


def with_pointer(page: bytes, size: tuple[int, int], frame: Frame, sprite: Sprite) -> bytearray:
    width, height = size
    picture = bytearray(page)
    for dx, dy, grey, opacity in sprite:
        x, y = frame.x + dx, frame.y + dy
        if 0 <= x < width and 0 <= y < height:
            blue = width * height + y // 2 * (width // 2) + x // 2
            red = blue + width * height // 4
            picture[y * width + x] += round((16 + grey * 219 / 255 - page[y * width + x]) * opacity)
            # Four pixels share one sample of colour.
            for sample in (blue, red):
                picture[sample] += int((128 - page[sample]) * opacity / 4)
    return picture


def pictures(take: Take, scratch: Path) -> Iterator[bytearray]:
    sprites: dict[str | None, Sprite] = {None: [], **take.tab.run("pointerSprites")}
    runs = [(png, list(frames)) for png, frames in groupby(take.frames, lambda frame: frame.png)]
    (scratch / "pages").write_bytes(b"".join(png for png, _ in runs))
    decode = [*FFMPEG, "-f", "png_pipe", "-i", str(scratch / "pages"), *RAW, "-"]
    with subprocess.Popen(decode, stdout=subprocess.PIPE) as decoder:
        assert decoder.stdout
        for _, frames in runs:
            page = decoder.stdout.read(take.size[0] * take.size[1] * 3 // 2)
            if not page:
                raise RuntimeError("ffmpeg could not read the screenshots")
            for frame in frames:
                yield with_pointer(page, take.size, frame, sprites[frame.pointer])


def encode(take: Take, crf: int, video: Path) -> None:
    source = [*RAW, "-s", "{}x{}".format(*take.size), "-framerate", str(take.fps), "-i", "-"]
    # The count of threads changes what x264 writes.
    codec = ["-c:v", "libx264", "-preset", "veryfast", "-crf", str(crf), "-threads", "1"]
    with tempfile.TemporaryDirectory() as folder:
        encoded = Path(folder) / "video.mp4"
        if take.drops:
            # Old versions of ffmpeg fill the gaps when they encode to MP4, and none does for NUT.
            encoded = encoded.with_suffix(".nut")
            gaps = "+".join(f"eq(n,{n})" for n, frame in enumerate(take.frames) if frame.dropped)
            codec += ["-vf", f"select='not({gaps})'", "-bf", "0"]
        with subprocess.Popen(
            [*FFMPEG, *source, *codec, str(encoded)], stdin=subprocess.PIPE
        ) as encoder:
            assert encoder.stdin
            encoder.stdin.writelines(pictures(take, Path(folder)))
        if encoder.returncode:
            raise RuntimeError(f"ffmpeg could not encode {video.name}")
        subprocess.run([*FFMPEG, "-i", str(encoded), "-c", "copy", str(video)], check=True)
