"""Scenes and search on videos with known events, beside PySceneDetect, ffmpeg and even sampling.

Run it with `scripts/bench search [screens|films|find|speed]`. The detector's rules were not
tuned on the default seed.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from search_inputs import film, recording
from search_inputs.recording import Setup
from search_inputs.truth import Box, Event, Truth

ROOT = Path(__file__).parent.parent
WORK = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "bench" / "search"
PUBLIC = Path(os.environ.get("VIDEOARM_TEST_MEDIA", ROOT / "../shared/media")) / "video"
SCREENS = {
    "720p-light": Setup("light", (1280, 720), scale=1, fps=30, crf=23, camera=False),
    "720p-dark": Setup("dark", (1280, 720), scale=1, fps=30, crf=30, camera=True),
    "1080p-light": Setup("light", (1920, 1080), scale=1, fps=15, crf=28, camera=True),
    "1080p-dark": Setup("dark", (1920, 1080), scale=1.25, fps=30, crf=23, camera=False),
    "4k-light": Setup("light", (3840, 2160), scale=2, fps=10, crf=26, camera=True),
    "4k-dark": Setup("dark", (3840, 2160), scale=1, fps=10, crf=26, camera=False),
}
# The first and last frame of each join, model-labelled from contact sheets.
REAL_FILMS = {
    "w3c_keyboard.mp4": [(114, 129), (161, 161), (246, 246), (358, 358)],
    "multi_2video_2audio_2subs_nasa.mp4": [(126, 150), (202, 202)],
    "ts_hevc_start16s.ts": [(11, 11)],
    "start_10s_anamorphic.mp4": [(6, 6)],
    "av1_10bit_pq_portrait.mp4": [],
    "resolution_change_vp9.ivf": [],
    "autoeditor_timecode.mp4": [],
}


def made_once(name: str, make: Callable[[Path], None]) -> Path:
    video = WORK / f"{name}.mp4"
    if not video.with_suffix(".json").exists():
        print(f"making {video.name}", file=sys.stderr)
        make(video)
    return video


def screens(seed: int) -> dict[str, Path]:
    return {
        name: made_once(f"{name}-{seed}", partial(recording.make, seed=seed + n, setup=setup))
        for n, (name, setup) in enumerate(SCREENS.items())
    }


def films(seed: int) -> list[Path]:
    return [made_once(f"film-{seed + n}", partial(film.make, seed=seed + n)) for n in range(3)]


def real_film(name: str) -> Path:
    """Of several video streams the tools would choose different ones, so only the first is kept."""
    if not name.startswith("multi"):
        return PUBLIC / name
    first = ["-i", str(PUBLIC / name), "-map", "0:v:0", "-c", "copy", str(WORK / name)]
    subprocess.check_call(["ffmpeg", "-v", "error", "-y", *first])
    return WORK / name


def videoarm(cache: str, tool: str, *words: str | Path) -> Any:
    command = [f"videoarm-{tool}", "--quiet", "--budget", "0", *map(str, words)]
    return json.loads(
        subprocess.check_output(command, env=os.environ | {"VIDEOARM_CACHE_DIR": cache})
    )


def our_scenes(video: Path) -> list[Any]:
    with tempfile.TemporaryDirectory() as cache:
        reply = videoarm(cache, "scenes", video)
        assert reply["complete"]
        return list(reply["scenes"])


def our_cuts(video: Path) -> list[int]:
    with tempfile.TemporaryDirectory() as cache:
        scenes = videoarm(cache, "scenes", video)["scenes"]
        times = ",".join(str(scene["start_time"]) for scene in scenes if scene["kind"] == "cut")
        if not times:
            return []
        images = videoarm(cache, "extract-frames", video, "--times", times)["images"]
        return [cell["frame"] for image in images for cell in image["cells"]]


def scenedetect_cuts(video: Path, detector: str) -> list[int]:
    import scenedetect

    detectors = {"content": scenedetect.ContentDetector, "adaptive": scenedetect.AdaptiveDetector}
    # Its default of 15 frames would rule out the shortest shots.
    scenes = scenedetect.detect(str(video), detectors[detector](min_scene_len=5))
    return [start.frame_num for start, _ in scenes[1:]]


def ffmpeg_scores(video: Path) -> list[float]:
    filters = "select='gte(scene,0)',metadata=print:file=-"
    command = ["ffmpeg", "-v", "fatal", "-i", str(video), "-map", "0:v:0", "-vf", filters]
    printed = subprocess.check_output([*command, "-f", "null", "-"], text=True)
    return [float(score) for score in re.findall(r"scene_score=(\S+)", printed)]


def over(scores: Sequence[float], threshold: float) -> list[int]:
    return [frame for frame, score in enumerate(scores) if score > threshold]


def shows(frame: int, event: Event) -> bool:
    return event.first <= frame <= event.last


def holds(found: Any, box: Box) -> bool:
    """Whether a crop to what was found has nine tenths of `box` in it."""
    left, top, right, bottom = box
    across = min(right, found["x"] + found["width"]) - max(left, found["x"])
    down = min(bottom, found["y"] + found["height"]) - max(top, found["y"])
    return bool(max(across, 0) * max(down, 0) >= 0.9 * (right - left) * (bottom - top))


def measure_screens(seed: int) -> None:
    print("\n| Recording | Events found | Scenes | True states |\n|---|---|---|---|")
    found: Counter[str] = Counter()
    picks: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    boxes = []
    for name, video in screens(seed).items():
        truth, scenes, scores = Truth.load(video), our_scenes(video), ffmpeg_scores(video)
        ways = {
            "videoarm-scenes": [scene["frame"] for scene in scenes],
            "PySceneDetect, adaptive": [0, *scenedetect_cuts(video, "adaptive")],
            "ffmpeg scene > 0.3": [0, *over(scores, 0.3)],
            "ffmpeg scene > 0.001": [0, *over(scores, 0.001)],
            "30 even frames": [round(n * (truth.frames - 1) / 29) for n in range(30)],
        }
        kinds.update(event.kind for event in truth.events)
        for way, frames in ways.items():
            seen = [event for event in truth.events if any(shows(n, event) for n in frames)]
            found.update({way: len(seen), f"{way} brief": sum(e.kind == "one frame" for e in seen)})
            picks.update({way: len(frames)})
        hits = [[s for s in scenes if shows(s["frame"], event)] for event in truth.events]
        for event, showing in zip(truth.events, hits, strict=True):
            if not showing:
                print(f"missed in {name}: {event}", file=sys.stderr)
            elif event.box and "box" in showing[0]:
                boxes.append(any(holds(s["box"], event.box) for s in showing if "box" in s))
        picks.update(states=truth.states)
        print(f"| {name} | {sum(map(bool, hits))}/{len(hits)} | {len(scenes)} | {truth.states} |")
    print("\n| Way | Events found | One-frame messages | Picks per true state |\n|---|---|---|---|")
    for way in ways:
        brief, share = found[f"{way} brief"], picks[way] / picks["states"]
        print(
            f"| {way} | {found[way]}/{kinds.total()} | {brief}/{kinds['one frame']} | {share:.2f} |"
        )
    print(f"\nBoxes that hold their message: {sum(boxes)}/{len(boxes)}")


def measure_cuts(title: str, joins: dict[Path, list[tuple[int, int]]]) -> None:
    ways: dict[str, Callable[[Path], list[int]]] = {
        "videoarm-scenes": our_cuts,
        "PySceneDetect, content": partial(scenedetect_cuts, detector="content"),
        "PySceneDetect, adaptive": partial(scenedetect_cuts, detector="adaptive"),
        "ffmpeg scene > 0.3": lambda video: over(ffmpeg_scores(video), 0.3),
    }
    print(f"\n| {title} | Hard cuts | Fades and dissolves | False cuts |\n|---|---|---|---|")
    for way, detect in ways.items():
        count: Counter[str] = Counter()
        for video, spans in joins.items():
            cuts = detect(video)
            for first, last in spans:
                kind = "hard" if first == last else "soft"
                match = next((cut for cut in cuts if first - 1 <= cut <= last + 1), None)
                count.update({kind: 1, f"{kind} found": int(match is not None)})
                cuts = [cut for cut in cuts if cut != match]
            count.update(false=len(cuts))
        hard, soft = (f"{count[kind + ' found']}/{count[kind]}" for kind in ("hard", "soft"))
        print(f"| {way} | {hard} | {soft} | {count['false']} |")


def measure_films(seed: int) -> None:
    joins = {v: [(e.first, e.last) for e in Truth.load(v).events] for v in films(seed)}
    measure_cuts("Generated films", joins)
    scenes = sum(len(our_scenes(video)) for video in joins)
    print(f"\nScenes of any kind: {scenes}, for {sum(len(j) + 1 for j in joins.values())} shots")
    if PUBLIC.is_dir():
        measure_cuts("Real films", {real_film(name): spans for name, spans in REAL_FILMS.items()})


def measure_find(seed: int) -> None:
    print("\n| Recording | First hit shows the message | First search | Later |\n|---|---|---|---|")
    for name, video in screens(seed).items():
        messages = [event for event in Truth.load(video).events if event.text]
        right, times = 0, []
        with tempfile.TemporaryDirectory() as cache:
            for event in messages:
                start = time.perf_counter()
                hits = videoarm(cache, "find", video, event.text, "--in", "screen")["hits"]
                times.append(time.perf_counter() - start)
                if hits and shows(hits[0]["frame"], event):
                    right += 1
                else:
                    print(f"missed in {name}: {event}: {hits[:1]}", file=sys.stderr)
        later = statistics.median(times[1:]) * 1000
        print(f"| {name} | {right}/{len(messages)} | {times[0]:.1f} s | {later:.0f} ms |")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_megabytes(video: Path) -> float:
    """Of our own process alone. Linux only."""
    with tempfile.TemporaryDirectory() as cache:
        command = ["videoarm-scenes", "--quiet", "--budget", "0", "--max", "9", str(video)]
        variables = os.environ | {"VIDEOARM_CACHE_DIR": cache}
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=variables)
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s+(\d+)", status))])
            time.sleep(0.02)
    return peak / 1024


def measure_speed(seed: int) -> None:
    videos = {name: screens(seed)[name] for name in ("720p-dark", "1080p-dark", "4k-light")}
    videos["film"] = films(seed)[0]
    print("\n| Video | Bare decode | Ours | Ratio | PySceneDetect | ffmpeg scene |")
    print("|---|---|---|---|---|---|")
    for name, video in videos.items():
        decode = partial(
            subprocess.check_call, ["ffmpeg", "-v", "error", "-i", video, "-f", "null", "-"]
        )
        pairs = [(seconds_of(decode), seconds_of(partial(our_scenes, video))) for _ in range(3)]
        bare, ours = (statistics.median(times) for times in zip(*pairs, strict=True))
        peer = seconds_of(partial(scenedetect_cuts, video, "content"))
        filtered = seconds_of(partial(ffmpeg_scores, video))
        print(
            f"| {name} | {bare:.2f} s | {ours:.2f} s | {ours / bare:.2f} | {peer:.2f} s | {filtered:.2f} s |"
        )
    if sys.platform == "linux":
        short, long = videos["720p-dark"], WORK / "long.mp4"
        repeat = ["-stream_loop", "9", "-i", str(short), "-c", "copy", str(long)]
        subprocess.check_call(["ffmpeg", "-v", "error", "-y", *repeat])
        peaks = [peak_megabytes(video) for video in (short, long, videos["4k-light"])]
        print(
            "\nPeak memory: {:.0f} MB at 720p, {:.0f} MB ten times as long, {:.0f} MB at 4K".format(
                *peaks
            )
        )


def main() -> None:
    parts = {
        "screens": measure_screens,
        "films": measure_films,
        "find": measure_find,
        "speed": measure_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="default: all")
    parser.add_argument("--seed", type=int, default=7000)
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    for name, measure in parts.items():
        if arguments.part in (None, name):
            measure(arguments.seed)


if __name__ == "__main__":
    main()
