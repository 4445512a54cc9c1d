"""A later query on a folder of videos, beside the same on one of them.

Run it with `scripts/bench library [--in SOURCE] [--count 1000] [--video FILE]`, on Linux. The
videos are copies of one short clip, each with its own cache entry and its own captions. A job on
each core indexes them. Every later query has new words, and may start no program.
"""

import argparse
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "docs" / "sample"
MAX_DESCRIPTORS = 256
CUES = 40
THINGS = ["disk", "network", "server", "window", "button", "table", "quota", "report", "dialog"]
STATES = ["full", "open", "slow", "broken", "ready", "empty", "saved", "red", "blue", "closed"]
PROGRAMS = ["VIDEOARM_FFMPEG", "VIDEOARM_FFPROBE", "VIDEOARM_TESSERACT"]


@dataclass
class Run:
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    descriptors: int


def make_clip(path: Path) -> None:
    """Two screens, for four seconds each."""
    command = ["ffmpeg", "-v", "error"]
    for name in ("network.png", "error.png"):
        command += ["-loop", "1", "-r", "10", "-t", "4", "-i", str(SAMPLE / name)]
    subprocess.run([*command, "-filter_complex", "concat,format=yuv420p", path], check=True)


def captions(seed: int) -> str:
    choose = random.Random(seed).choice
    cues = []
    for number in range(CUES):
        start, end = (f"00:00:{at // 10:02},{at % 10}00" for at in (number, number + 1))
        text = f"In take {seed} the {choose(THINGS)} was {choose(STATES)}."
        cues.append(f"{number + 1}\n{start} --> {end}\n{text}\n")
    return "\n".join(cues)


def fill(folder: Path, clip: Path, count: int) -> None:
    """A tenth of the videos goes into `folder/tenth`, to show how memory grows."""
    (folder / "tenth").mkdir(parents=True)
    for number in range(count):
        path = folder / ("tenth" if number < count // 10 else "") / f"{number}{clip.suffix}"
        shutil.copyfile(clip, path)
        # A file's time is part of its identity, so no two share a cache entry.
        os.utime(path, (number, number))
        path.with_suffix(".srt").write_text(captions(number))


def watch(pid: int) -> tuple[int, float]:
    """Open descriptors and peak megabytes so far. The kernel's own peak would include ours."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        kilobytes = int(status.split("VmHWM:")[1].split()[0])
        return len(os.listdir(f"/proc/{pid}/fd")), kilobytes / 1024
    except (OSError, IndexError):
        return 0, 0


def find(target: Path, words: str, source: str, env: dict[str, str], watched: bool) -> Run:
    """Watching costs time, so a run is either timed or watched."""
    command = ["videoarm-find", str(target), words, "--in", source, "--budget", "0", "--quiet"]
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, env=env)
        descriptors, megabytes = 0, 0.0
        while not (ended := os.wait4(child.pid, os.WNOHANG if watched else 0))[0]:
            now_open, peak = watch(child.pid)
            descriptors, megabytes = max(descriptors, now_open), max(megabytes, peak)
            time.sleep(0.001 if time.perf_counter() < started + 1 else 0.02)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(ended[1])
        output.seek(0)
        reply = json.load(output)
    if child.returncode or reply["skipped"] or reply.get("incomplete_reason") == "budget":
        raise SystemExit(f"{command} gave {reply}")
    return Run(seconds, ended[2].ru_utime + ended[2].ru_stime, megabytes, descriptors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--in", dest="source", default="speech")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--video", type=Path, help="the clip to copy, in place of a drawn one")
    parser.add_argument("--runs", type=int, default=5, choices=range(1, len(THINGS)))
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_DESCRIPTORS, MAX_DESCRIPTORS))
    source, count = options.source, options.count
    queries = [f"{state} {thing}" for state, thing in zip(STATES, THINGS, strict=False)]
    with tempfile.TemporaryDirectory() as scratch:
        folder, clip = Path(scratch) / "videos", options.video or Path(scratch) / "clip.mp4"
        if not options.video:
            make_clip(clip)
        fill(folder, clip, count)
        env = {"VIDEOARM_MODEL_DIR": str(ROOT / "target/tmp/models"), **os.environ}
        env["VIDEOARM_CACHE_DIR"] = f"{scratch}/cache"
        jobs = len(os.sched_getaffinity(0))
        with ThreadPoolExecutor(jobs) as pool:
            firsts = list(pool.map(lambda _: find(folder, "index", source, env, True), range(jobs)))
        first = max(firsts, key=lambda run: run.seconds)
        first.processor_seconds = sum(run.processor_seconds for run in firsts)
        env |= dict.fromkeys(PROGRAMS, "absent")

        print(f"--in {source}; medians of {options.runs} runs\n")
        print("| Query | Videos | Time | Over one video | Processor | Peak memory | Descriptors |")
        print("|---|---|---|---|---|---|---|")
        print(
            f"| First, in {jobs} jobs | {count} | {first.seconds:.1f} s | "
            f"| {first.processor_seconds:.1f} s "
            f"| {first.peak_megabytes:.0f} MB | {first.descriptors} |"
        )
        one = folder / f"{count - 1}{clip.suffix}"
        unused, of_one = iter(range(3 * options.runs)), 0.0
        for videos, target in ((1, one), (count // 10, folder / "tenth"), (count, folder)):
            fresh = [f"{words} {next(unused)}" for words in queries[: options.runs]]
            runs = [find(target, words, source, env, watched=False) for words in fresh]
            seconds = statistics.median(run.seconds for run in runs)
            processor = statistics.median(run.processor_seconds for run in runs)
            of_one = of_one or seconds
            seen = find(target, f"{queries[-1]} {videos}", source, env, watched=True)
            print(
                f"| Later | {videos} | {seconds:.3f} s | {seconds / of_one:.1f} "
                f"| {processor:.3f} s | {seen.peak_megabytes:.0f} MB | {seen.descriptors} |"
            )


if __name__ == "__main__":
    main()
