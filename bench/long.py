"""Real long videos, given by path, beside OpenCV, ffmpeg and faster-whisper.

Every run of ours is a whole process with an empty cache. The system's file cache is warm for both
sides. Run it with `scripts/bench long VIDEO...`.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import frames_peers as peers
import long_speech
from frames import ours, own_megabytes, run, seconds_of, spread

PARTS = ["frames", "quick", "scan", "speech", "memory"]
# Minute 100, or as far into a shorter video as that is into a lecture of 115 minutes.
FAR_SECONDS, FAR_SHARE = 6000.0, 0.87
# A label's times were read off frames, and are only this exact.
LABEL_SLACK_SECONDS = 2.0


def reply_of(cache: Path, *command: str | Path) -> Any:
    return json.loads(run([*command, "--budget", "0", "--quiet"], cache))


@dataclass
class Video:
    path: Path
    runs: int

    @cached_property
    def info(self) -> Any:
        with tempfile.TemporaryDirectory() as cache:
            return reply_of(Path(cache), "videoarm-info", self.path)

    @cached_property
    def decode_seconds(self) -> float:
        """ffmpeg's time to decode every picture, on all cores, and throw it away."""
        return seconds_of(partial(self.ffmpeg, [], ["-f", "null", "-"]))

    def ffmpeg(self, before: Sequence[str], after: Sequence[str]) -> None:
        run(["ffmpeg", "-nostdin", "-v", "fatal", *before, "-i", self.path, "-an", *after])

    def median_of(self, work: Callable[[], object]) -> float:
        return statistics.median(seconds_of(work) for _ in range(self.runs))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def measure_frames(video: Video) -> None:
    extract: list[str | Path] = ["videoarm-extract-frames", video.path]
    overview, exact = ours(extract, video.runs), ours([*extract, "--exact"], video.runs)
    picks = spread(range(video.info["total_frames"]))
    # Like is set against like: picks that may move against keyframes, and exact ones against seeks.
    fps = round(video.info["fps"])
    keyframes = video.median_of(partial(peers.pyav_keyframes, video.path, picks, fps))
    try:
        opencv = video.median_of(partial(peers.opencv_seeking, video.path, picks))
        beside = f"{opencv:.2f} s ({opencv / exact:.2f}x)"
    except peers.UnreadableError:
        beside = "cannot read it"

    far = str(min(FAR_SECONDS, round(video.info["duration"] * FAR_SHARE)))
    one = ours([*extract, "--times", far], video.runs)
    as_jpeg = ["-frames:v", "1", "-f", "mjpeg", "-"]
    seek = video.median_of(partial(video.ffmpeg, ["-ss", far], as_jpeg))
    minutes = f"{video.info['duration'] / 60:.0f}"
    times = [f"{overview:.2f} s", f"{keyframes:.2f} s ({keyframes / overview:.2f}x)"]
    times += [f"{exact:.2f} s", beside, f"{one:.2f} s", f"{seek:.2f} s", f"{one / seek:.1f}"]
    row(video.path.name, minutes, *times)


def measure_quick(video: Video, phrases: list[Any]) -> None:
    """The first search does the sweep. The other phrases are then looked up in its cache."""
    with tempfile.TemporaryDirectory() as cache:

        def find(words: str) -> Any:
            flags = ["--in", "screen", "--quick"]
            return reply_of(Path(cache), "videoarm-find", video.path, words, *flags)

        words = phrases[0]["text"] if phrases else "summary"
        first, again = (seconds_of(partial(find, words)) for _ in range(2))
        gap = find(words)["searched"][0]["max_gap_seconds"]
        hits = {one["text"]: find(one["text"])["hits"] for one in phrases}
    # A lecturer comes back to a slide, and only one of its showings is labelled.
    missed = [one for one in phrases if not is_found(one, hits[one["text"]])]
    first_hits = [one for one in phrases if is_found(one, hits[one["text"]][:1])]
    found = []
    for half in sorted({one["half"] for one in phrases}):
        lists = (phrases, missed, first_hits)
        count, lost, at_once = (sum(one["half"] == half for one in some) for some in lists)
        found.append(f"{half}: {count - lost} of {count}, {at_once} by the first hit")
    times = [f"{first:.1f} s", f"{video.decode_seconds:.1f} s", f"{first / video.decode_seconds:.2f}"]
    names = "; ".join(one["text"] for one in missed)
    row(video.path.name, *times, f"{again:.2f} s", f"{gap:.1f} s", ", ".join(found), names)


def is_found(phrase: Any, hits: list[Any]) -> bool:
    """One of the hits lies within the time for which the phrase is on screen."""
    start, end = phrase["start"] - LABEL_SLACK_SECONDS, phrase["end"] + LABEL_SLACK_SECONDS
    return any(hit["start_time"] <= end and hit["end_time"] >= start for hit in hits)


def measure_scan(video: Video) -> None:
    scan = ours(["videoarm-scenes", video.path, "--budget", "0", "--quiet"], 1)
    bare = video.decode_seconds
    row(video.path.name, f"{scan:.1f} s", f"{bare:.1f} s", f"{scan / bare:.2f}")


def measure_memory(video: Video) -> None:
    """The same work on the whole file and on a copy of its first tenth."""
    works = {
        "overview": ["videoarm-extract-frames"],
        "quick search": ["videoarm-find", "summary", "--in", "screen", "--quick", "--budget", "0"],
        "a minute's scan": ["videoarm-scenes", "--budget", "60"],
        "20 s of transcribing": ["videoarm-audio", "--source", "whisper", "--budget", "20"],
    }
    with tempfile.TemporaryDirectory() as folder:
        tenth = Path(folder) / video.path.name
        cut: list[str | Path] = ["-t", str(video.info["duration"] / 10), "-c", "copy", tenth]
        run(["ffmpeg", "-nostdin", "-v", "fatal", "-i", video.path, *cut])
        for work, (program, *flags) in works.items():
            peaks = [own_megabytes([program, one, *flags, "--quiet"]) for one in (tenth, video.path)]
            row(video.path.name, work, *(f"{peak:.0f} MB" for peak in peaks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+", metavar="VIDEO")
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--labels", type=Path, help="the phrases on the first video's screen")
    parser.add_argument("--runs", type=int, default=5, help="of the frames, for their median")
    arguments = parser.parse_args()
    videos = [Video(path.resolve(), arguments.runs) for path in arguments.videos]
    parts = arguments.only or PARTS

    if "frames" in parts:
        overview = ["Overview", "PyAV keyframes, over ours", "Exact", "OpenCV, over ours"]
        table("Frames", "Video", "Minutes", *overview, "One frame", "ffmpeg -ss", "Ours over it")
        for video in videos:
            measure_frames(video)
    if "quick" in parts:
        times = ["First", "Bare decode", "Ours over it", "Again"]
        table("Quick search of the screen", "Video", *times, "Longest gap", "Found", "Missed")
        phrases = json.loads(arguments.labels.read_text())["phrases"] if arguments.labels else []
        for video in videos:
            measure_quick(video, phrases if video is videos[0] else [])
    if "scan" in parts:
        table("Every frame", "Video", "videoarm-scenes", "Bare decode", "Ours over it")
        for video in videos:
            measure_scan(video)
    if "speech" in parts:
        table("Five minutes of speech", *long_speech.COLUMNS)
        first = videos[0]
        for cells in long_speech.measure_speech(first.path, first.info["duration"], first.runs):
            row(*cells)
    if "memory" in parts:
        table("Our own memory", "Video", "Work", "A tenth of it", "All of it")
        for video in videos:
            measure_memory(video)


if __name__ == "__main__":
    main()
