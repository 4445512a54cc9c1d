"""Text, slides and clicks on real screen recordings and talks, beside tesseract and RapidOCR.

Run it with `scripts/bench screens FOLDER`. What FOLDER lacks is fetched from the repositories that
labels/screens.json names. Tune on `--half tune` only.
"""

import argparse
import functools
import json
import math
import os
import resource
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from streams import joined

LABELS = Path(__file__).parent / "labels" / "screens.json"
# A label names one frame, and a hit's span ends where the next frame to be read takes over.
SLACK_SECONDS = 1.0
# A button is drawn pressed, or a ring around the pointer, a little before the click's effect.
PRESS_SECONDS = 0.25
CLICK_PIXELS = 40

Counts = Counter[str]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def videoarm(cache: str, tool: str, *words: str | Path) -> Any:
    command = [f"videoarm-{tool}", "--quiet", "--budget", "0", *map(str, words)]
    variables = os.environ | {"VIDEOARM_CACHE_DIR": cache}
    return json.loads(subprocess.check_output(command, env=variables))


def tally(name: str, video: Path, labels: list[Any], is_right: Callable[[Any], bool]) -> Counts:
    missed = [label for label in labels if not is_right(label)]
    if missed:
        print(f"{video.name}: {name}: missed {missed}", flush=True)
    return Counter({name: len(labels) - len(missed), f"{name}, of": len(labels)})


def measure_phrases(video: Path, labels: Any, cache: str) -> Counts:
    """A hit is right only if it covers the labelled time. A phrase may also show at other times,
    which are not labelled, so the first five hits are scored as well as the first."""

    @functools.cache
    def hits_of(phrase: str) -> Any:
        return videoarm(cache, "find", video, phrase, "--in", "screen", "--limit", "5")["hits"]

    def is_there(hit: Any) -> bool:
        start, end = hit["start_time"] - SLACK_SECONDS, hit["end_time"] + SLACK_SECONDS
        return bool(start <= labels["time"] <= end)

    def is_among(count: int, phrase: str) -> bool:
        return any(map(is_there, hits_of(phrase)[:count]))

    start = processor_seconds()
    subprocess.check_call(["ffmpeg", "-v", "fatal", "-i", video, "-an", "-f", "null", "-"])
    decoded = processor_seconds()
    hits_of("anything")
    search, decode = processor_seconds() - decoded, decoded - start
    print(f"{video.name}: searched in {search:.1f} s, decoded in {decode:.1f} s", flush=True)
    counts = tally("phrases, first hit", video, labels["phrases"], functools.partial(is_among, 1))
    counts += tally("phrases, first five", video, labels["phrases"], functools.partial(is_among, 5))
    counts.update({"search, ms": round(1000 * search), "decode, ms": round(1000 * decode)})
    return counts


def time_of_next_frame(video: Path, seconds: float) -> float:
    """Of the frame that `ffmpeg -ss` gives, which is the one that was labelled."""
    entries = ["-select_streams", "v:0", "-show_entries", "packet=pts_time", "-of", "json"]
    packets = json.loads(subprocess.check_output(["ffprobe", "-v", "fatal", *entries, video]))
    times = [float(packet["pts_time"]) for packet in packets["packets"]]
    start = max(0, min(times))
    return min(time - start for time in times if time - start >= seconds)


def frame_of(video: Path, seconds: float, scale: int) -> bytes:
    frame = ["-ss", str(seconds), "-i", str(video), "-frames:v", "1", "-pix_fmt", "rgb24"]
    output = ["-vf", f"scale=iw*{scale}:ih*{scale}", "-c:v", "png", "-f", "image2pipe", "-"]
    return subprocess.check_output(["ffmpeg", "-v", "fatal", *frame, *output])


def plain_tesseract(picture: bytes) -> str:
    read = subprocess.check_output(
        ["tesseract", "stdin", "stdout", "--psm", "6"],
        input=picture,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    return read.decode()


@functools.cache
def rapidocr_engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def rapidocr(picture: bytes) -> str:
    """Its pieces come in reading order, so a line that it has split is whole again."""
    return " ".join(rapidocr_engine()(picture).txts or [])


def has_line(page: str, line: str) -> bool:
    """Every character and every gap between words, but not how wide the gap is. Line numbers and
    other panes may stand beside it."""
    return any(f" {line} " in f" {' '.join(row.split())} " for row in page.splitlines())


def measure_lines(video: Path, labels: Any, cache: str, with_peers: bool) -> Counts:
    seconds = labels["time"]
    shown = time_of_next_frame(video, seconds) + 0.002
    grid = videoarm(cache, "extract-frames", video, "--times", f"{shown:.3f}", "--ocr")
    pages = {"--ocr": grid["images"][0]["cells"][0]["text"]}
    if with_peers:
        pages["tesseract"] = plain_tesseract(frame_of(video, seconds, 1))
        pages["tesseract, enlarged twice"] = plain_tesseract(frame_of(video, seconds, 2))
        pages["RapidOCR"] = rapidocr(frame_of(video, seconds, 1))
    counts: Counts = Counter()
    for reader, page in pages.items():
        is_right = functools.partial(has_line, page)
        counts += tally(f"lines, {reader}", video, labels["lines"], is_right)
    return counts


def measure_clicks(video: Path, labels: Any, cache: str) -> Counts:
    """A click is misplaced if the scenes that begin with it give places, and none is near."""
    scenes = videoarm(cache, "scenes", video)["scenes"]

    def distances(click: list[float]) -> list[float]:
        start, end, *place = click
        return [
            math.dist(place, (scene["pointer"]["x"], scene["pointer"]["y"]))
            for scene in scenes
            if "pointer" in scene and start - PRESS_SECONDS <= scene["start_time"] <= end
        ]

    def is_placed(click: list[float]) -> bool:
        return any(distance <= CLICK_PIXELS for distance in distances(click))

    counts = tally("clicks", video, labels["clicks"], is_placed)
    given = list(filter(distances, labels["clicks"]))
    return counts + tally("places given that are right", video, given, is_placed)


def measure_slides(video: Path, labels: Any, cache: str) -> Counts:
    reply = videoarm(cache, "extract-frames", video, "--sample", "distinct", "--num-frames", "60")
    picks = [cell["time"] for image in reply["images"] for cell in image["cells"]]
    print(f"{video.name}: {len(labels['slides'])} slides, picks at {picks}", flush=True)

    def is_picked(spans: list[list[float]]) -> bool:
        return any(start <= pick < end for start, end in spans for pick in picks)

    return tally("slides", video, labels["slides"], is_picked) + Counter(picks=len(picks))


def report(half: str, counts: Counts) -> None:
    print(f"\nThe {half} half")
    for name in (name.removesuffix(", of") for name in counts if name.endswith(", of")):
        right, count = counts[name], counts[f"{name}, of"]
        print(f"  {name}: {right} of {count} ({right / count:.0%})")
    if counts["picks"]:
        print(f"  picks for each slide: {counts['picks'] / counts['slides, of']:.2f}")
    if counts["decode, ms"]:
        search, decode = counts["search, ms"] / 1000, counts["decode, ms"] / 1000
        print(f"  first search: {search:.1f} processor seconds, {search / decode:.1f} decodes")


def main() -> None:
    parts, halves = ["phrases", "lines", "clicks", "slides"], ["tune", "report"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=halves, action="append", help="default: both")
    parser.add_argument("--part", choices=parts, action="append", help="default: all")
    parser.add_argument("--no-peer", action="store_true", help="leave out the other readers")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    measures: dict[str, Callable[[Path, Any, str], Counts]] = {
        # First, while the cache is empty.
        "phrases": measure_phrases,
        "lines": functools.partial(measure_lines, with_peers=not arguments.no_peer),
        "clicks": measure_clicks,
        "slides": measure_slides,
    }
    labels = json.loads(LABELS.read_text(encoding="utf-8"))
    totals: dict[str, Counts] = {half: Counter() for half in arguments.half or halves}
    for one in labels["recordings"] + labels["talks"]:
        with tempfile.TemporaryDirectory() as cache:
            for part, measure in measures.items():
                if one["half"] in totals and one.get(part) and part in (arguments.part or parts):
                    totals[one["half"]] += measure(joined(one, arguments.folder), one, cache)
    for half, counts in totals.items():
        report(half, counts)


if __name__ == "__main__":
    main()
