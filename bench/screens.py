"""Phrases on real screen recordings, beside plain tesseract and a bare decode.

Run it with `scripts/bench screens FOLDER`. `bench/labels/screens.json` says where the recordings
that FOLDER must hold come from.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

LABELS = Path(__file__).parent / "labels" / "screens.json"
# A label names one frame, and a hit's span ends where the next frame to be read takes over.
SLACK_SECONDS = 1.0


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def videoarm(cache: str, tool: str, *words: str | Path) -> Any:
    command = [f"videoarm-{tool}", "--quiet", "--budget", "0", *map(str, words)]
    variables = os.environ | {"VIDEOARM_CACHE_DIR": cache}
    return json.loads(subprocess.check_output(command, env=variables))


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def plain_tesseract(video: Path, seconds: float) -> str:
    """Of the frame enlarged twice."""
    frame = ["-ss", str(seconds), "-i", str(video), "-frames:v", "1", "-vf", "scale=iw*2:ih*2"]
    picture = subprocess.check_output(["ffmpeg", "-v", "fatal", *frame, "-f", "apng", "-"])
    read = subprocess.check_output(
        ["tesseract", "stdin", "stdout", "--psm", "6"],
        input=picture,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    return read.decode()


def measure(video: Path, seconds: float, phrases: list[str], peer: bool) -> dict[str, float]:
    start = processor_seconds()
    subprocess.check_call(["ffmpeg", "-v", "fatal", "-i", video, "-an", "-f", "null", "-"])
    decoded = processor_seconds()
    with tempfile.TemporaryDirectory() as cache:
        find = [video, "--in", "screen", "--limit", "50"]
        videoarm(cache, "find", *find, phrases[0])
        searched = processor_seconds()
        hits = {text: videoarm(cache, "find", *find, text)["hits"] for text in phrases}
        grid = videoarm(cache, "extract-frames", video, "--times", str(seconds), "--ocr")
    pages = {"--ocr": grid["images"][0]["cells"][0]["text"]}
    pages |= {"tesseract": plain_tesseract(video, seconds)} if peer else {}

    def is_there(hit: Any) -> bool:
        return bool(hit["start_time"] - SLACK_SECONDS <= seconds <= hit["end_time"] + SLACK_SECONDS)

    missed = [text for text in phrases if not any(map(is_there, hits[text]))]
    row = {
        "phrases": len(phrases),
        "found then": len(phrases) - len(missed),
        "first hit exact": sum(bool(found) and found[0]["score"] == 1 for found in hits.values()),
        **{way: sum(letters(p) in letters(page) for p in phrases) for way, page in pages.items()},
        "search, s": searched - decoded,
        "decode, s": decoded - start,
    }
    print(f"{video.name}: {summary(row)}; missed: {missed}", flush=True)
    return row


def summary(row: Any) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in row.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-peer", action="store_true", help="leave out plain tesseract")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for one in json.loads(LABELS.read_text())["recordings"]:
        video = arguments.folder / one["file"]
        total.update(measure(video, one["time"], one["phrases"], not arguments.no_peer))
    print(f"\nAll: {summary(total)}")


if __name__ == "__main__":
    main()
