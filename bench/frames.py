"""Frame extraction beside OpenCV, PyAV, decord and a plain ffmpeg pass.

We are timed as a whole process, drawing and saving included. The libraries are timed without
their imports, and only have to hand over RGB pictures. Run it with `scripts/bench frames`.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import frames_peers as peers

FPS = 30
CLIP_SECONDS = 30
MINUTES = 45
COUNT = 30
RANGE = range(30_000, 30_000 + 50 * FPS + 1)
ENCODERS = {
    "h264": "-c:v libx264 -preset medium -sc_threshold 0",
    "hevc": "-c:v libx265 -preset superfast -x265-params log-level=none:scenecut=0",
    "av1": "-c:v libsvtav1 -preset 11",
}
FILES = ["h264.mp4", "h264.mkv", "hevc.mp4", "av1.mp4"]
WORK = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent.parent / "target")) / "bench"


def run(command: Sequence[str | Path], cache: Path | None = None) -> bytes:
    variables = {"SVT_LOG": "0", "VIDEOARM_CACHE_DIR": str(cache or WORK / "cache")}
    return subprocess.check_output(command, env=os.environ | variables)


def made_once(path: Path, options: Sequence[str | Path]) -> Path:
    if not path.exists():
        partial_path = path.with_name(f"partial-{path.name}")
        run(["ffmpeg", "-nostdin", "-v", "error", "-y", *options, partial_path])
        partial_path.rename(path)
    return path


def make_video(name: str, minutes: int, height: int = 720) -> Path:
    """A moving picture with grain and sound, at 2 Mbit/s for 720p, repeated without encoding."""
    codec = name.split(".")[0]
    seconds, bits = (CLIP_SECONDS, "2M") if height == 720 else (5, "12M")
    picture = f"testsrc2=s={height * 16 // 9}x{height}:r={FPS},noise=alls=8:allf=t"
    options = f"-f lavfi -i {picture} -f lavfi -i sine=r=48000 -t {seconds} {ENCODERS[codec]}"
    options += f" -b:v {bits} -g {5 * FPS} -c:a aac"
    clip = made_once(WORK / f"clip-{height}-{codec}.mp4", options.split())
    repeats = str(minutes * 60 // seconds - 1)
    path = WORK / f"{minutes}min-{height}-{name}"
    return made_once(path, ["-stream_loop", repeats, "-i", clip, "-c", "copy"])


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ours(command: Sequence[str | Path], runs: int, cached: bool = False) -> float:
    times = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as cache:
            if cached:
                run(command, Path(cache))
            times.append(seconds_of(partial(run, command, Path(cache))))
    return statistics.median(times)


def own_megabytes(command: Sequence[str | Path]) -> float:
    """The peak of our own process, without ffmpeg's. Only Linux shows the two apart."""
    peak = 0
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"VIDEOARM_CACHE_DIR": cache}
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=variables)
        while process.poll() is None and sys.platform == "linux":
            status = Path(f"/proc/{process.pid}/status").read_text()
            if "VmHWM:" in status:
                peak = int(status.split("VmHWM:")[1].split()[0])
            time.sleep(0.002)
        process.wait()
    return peak / 1024


def compare(work: str, own: float, others: dict[str, Callable[[], object]], runs: int) -> None:
    results = []
    for name, peer in others.items():
        try:
            first = seconds_of(peer)
        except peers.UnreadableError:
            results.append(f"{name} cannot read it")
            continue
        # Noise matters little in a run that takes this long.
        more = [seconds_of(peer) for _ in range(runs - 1 if first < 2 else 0)]
        theirs = statistics.median([first, *more])
        results.append(f"{name} {theirs:.2f} s ({theirs / own:.2f}x)")
    print(f"| {work} | {own:.3f} s | {', '.join(results)} |", flush=True)


def spread(frames: range) -> list[int]:
    return [frames[round(place * (len(frames) - 1) / (COUNT - 1))] for place in range(COUNT)]


def fps_pass(video: Path, frames: range) -> None:
    start, length = frames[0] / FPS, len(frames) / FPS
    filters = f"fps={COUNT / length},scale=256:-2,tile=5x6"
    options = f"-nostdin -v error -ss {start} -t {length}".split()
    run(["ffmpeg", *options, "-i", video, "-an", "-vf", filters, "-f", "null", "-"])


def exact_peers(video: Path, frames: range) -> dict[str, Callable[[], object]]:
    picks = spread(frames)
    return {
        "OpenCV": partial(peers.opencv_seeking, video, picks),
        "PyAV": partial(peers.pyav_exact, video, picks, FPS),
        "decord": partial(peers.decord_batch, video, picks),
    }


def measure(name: str, runs: int, slow: bool) -> None:
    video = make_video(name, MINUTES)
    whole = range(MINUTES * 60 * FPS)
    overview: list[str | Path] = ["videoarm-extract-frames", video]
    print(f"\n## {name}, {video.stat().st_size / 1e6:.0f} MB\n")
    print("| Work | Ours | Others, and their time over ours |\n|---|---|---|")

    own_overview = ours(overview, runs)
    others: dict[str, Callable[[], object]] = {
        "PyAV keyframes": partial(peers.pyav_keyframes, video, spread(whole), FPS),
    }
    if slow:
        others["ffmpeg fps"] = partial(fps_pass, video, whole)
    compare("Overview", own_overview, others, runs)

    ranges = f'[{{"start_frame":{RANGE[0]},"end_frame":{RANGE[-1]}}}]'
    others = exact_peers(video, RANGE)
    others["OpenCV reading on"] = partial(peers.opencv_reading, video, spread(RANGE))
    others["ffmpeg fps"] = partial(fps_pass, video, RANGE)
    compare("50 s range", ours([*overview, "--ranges", ranges], runs), others, runs)
    compare("Exact", ours([*overview, "--exact"], runs), exact_peers(video, whole), runs)

    again = ours(overview, runs, cached=True)
    print(f"| Overview again | {again:.3f} s | the first time ({own_overview / again:.1f}x) |")
    bare = ["ffprobe", "-v", "error", "-show_format", "-show_streams", str(video)]
    compare("Info", ours(["videoarm-info", video], runs), {"ffprobe": partial(run, bare)}, runs)

    if slow:
        long = make_video(name, 10 * MINUTES)
        command: list[str | Path] = ["videoarm-extract-frames", long]
        own, memory = ours(command, runs), own_megabytes(command)
        ratio = f"{own / own_overview:.2f}x the overview, in {memory:.0f} MB"
        print(f"| Ten times as long | {own:.3f} s | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=FILES, help="measure one file")
    parser.add_argument("--runs", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--quick", action="store_true", help="no long files and no full decode")
    parser.add_argument("--keep", action="store_true", help="keep the long files (7 GB each)")
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    for name in [arguments.only] if arguments.only else FILES:
        measure(name, arguments.runs, slow=not arguments.quick)
        if not arguments.keep:
            (WORK / f"{10 * MINUTES}min-720-{name}").unlink(missing_ok=True)
    if not arguments.quick and arguments.only in (None, FILES[0]):
        command: list[str | Path] = ["videoarm-extract-frames", make_video(FILES[0], 5, 2160)]
        print(f"\nOverview of 4K: {ours(command, 1):.2f} s, in {own_megabytes(command):.0f} MB")
    shutil.rmtree(WORK / "cache", ignore_errors=True)


if __name__ == "__main__":
    main()
