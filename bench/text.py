"""Exact lines, phrases with their spans, and the headings of notes, beside RapidOCR.

Run it with `scripts/bench text FOLDER`. What FOLDER lacks is fetched from the repositories that
labels/text.json names. Tune on `--half tune` only. `--beside DIR` also measures the commands in DIR,
such as an earlier release. `--printed` lists the lines that were printed with no mark of doubt, for
a reader to check against the frames.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from screens import (
    Counts,
    frame_of,
    has_line,
    processor_seconds,
    rapidocr,
    report,
    tally,
    time_of_next_frame,
)
from streams import joined

LABELS = Path(__file__).parent / "labels" / "text.json"
SPAN_SECONDS = 0.5
SECTION = re.compile(r"^## \d+\. ([^\n]*)\n.*?^Shown ([^\n]*)", re.MULTILINE | re.DOTALL)
PARTS = ["phrases", "lines", "headings"]


@dataclass
class Commands:
    """One build, with a cache of its own for one video."""

    name: str
    folder: str
    video: Path
    labels: Any
    cache: Path

    def run(self, tool: str, *words: str | Path, video: Path | None = None) -> Any:
        language = self.labels.get("language")
        flags = ["--ocr-language", f"{language}+eng"] if language else []
        command = [os.path.join(self.folder, f"videoarm-{tool}"), "--quiet", "--budget", "0", *flags]
        models = os.environ.get("VIDEOARM_MODEL_DIR", str(Path.home() / ".cache/videoarm/models"))
        variables = {"VIDEOARM_CACHE_DIR": str(self.cache), "VIDEOARM_MODEL_DIR": models}
        command += map(str, [video or self.video, *words])
        return json.loads(subprocess.check_output(command, env=os.environ | variables))

    def phrases(self) -> Counts:
        """The first hit is right if its frame lies in a labelled span."""

        def first_hit(phrase: Any) -> Any:
            hits = self.run("find", "--in", "screen", "--", phrase["text"])["hits"]
            keys = ["start_time", "end_time", "text"]
            return phrase | {"hit": [hits[0][key] for key in keys] if hits else None}

        def is_right(one: Any) -> bool:
            middle = one["hit"] and sum(one["hit"][:2]) / 2
            return bool(one["hit"]) and any(a - 0.2 <= middle <= b + 0.2 for a, b in one["spans"])

        def has_span(one: Any) -> bool:
            start, end, _ = one["hit"] or [-9, -9, ""]
            return any(max(abs(start - a), abs(end - b)) <= SPAN_SECONDS for a, b in one["spans"])

        before = processor_seconds()
        self.run("find", "anything", "--in", "screen")
        seconds = processor_seconds() - before
        print(f"{self.video.name}: {self.name}: searched in {seconds:.1f} s", flush=True)
        found = list(map(first_hit, self.labels["phrases"]))
        counts = tally(f"{self.name}: first hits", self.video, found, is_right)
        counts += tally(f"{self.name}: spans", self.video, found, has_span)
        return counts + Counter({f"{self.name}, processor ms": round(1000 * seconds)})

    def lines(self, shows_printed: bool = False) -> Counts:
        counts: Counts = Counter()
        for frame in self.labels.get("frames", []):
            shown = time_of_next_frame(self.video, frame["time"]) + 0.002
            cell = self.run("extract-frames", "--times", f"{shown:.3f}", "--ocr")["images"][0]
            page = cell["cells"][0]["text"]
            if shows_printed:
                lines = [one["text"] for one in cell["cells"][0].get("lines", [])]
                print(self.video.name, shown, [one for one in lines if f"{one} (?)" not in page])
            is_right = partial(has_line, page.replace(" (?)", ""))
            counts += tally(f"{self.name}: lines", self.video, frame["lines"], is_right)
        return counts

    def headings(self) -> Counts:
        """A heading is right if the section that shows at its time has just those characters."""
        if not self.labels.get("headings"):
            return Counter()
        silent, notes = self.cache / f"silent{self.video.suffix}", self.cache / "notes.md"
        copy = ["-i", str(self.video), "-an", "-c", "copy", str(silent)]
        subprocess.check_call(["ffmpeg", "-v", "fatal", *copy])
        self.run("notes", "--output", notes, video=silent)
        sections = SECTION.findall(notes.read_text(encoding="utf-8"))

        def with_found(label: Any) -> Any:
            def shows(spans: str) -> bool:
                ends = [int(m) * 60 + int(s) for m, s in re.findall(r"(\d+):(\d+)", spans)]
                pairs = zip(ends[::2], ends[1::2], strict=True)
                return any(start <= label["time"] <= end + 1 for start, end in pairs)

            return label | {"found": [heading for heading, spans in sections if shows(spans)]}

        def is_right(one: Any) -> bool:
            bare = partial(re.sub, r"[\s\\]", "")
            return bare(one["text"]) in map(bare, one["found"])

        found = list(map(with_found, self.labels["headings"]))
        return tally(f"{self.name}: headings", self.video, found, is_right)


def peer_lines(video: Path, labels: Any) -> Counts:
    counts: Counts = Counter()
    for frame in labels.get("frames", []):
        page = rapidocr(frame_of(video, frame["time"], 1))
        counts += tally("RapidOCR: lines", video, frame["lines"], partial(has_line, page))
    return counts


def video_of(labels: Any, folder: Path) -> Path:
    path: Path = folder / labels["name"]
    if path.exists() or "height" not in labels:
        return joined(labels, folder)
    source = joined(labels | {"name": f"source-{path.name}"}, folder)
    encode = ["-an", "-vf", f"scale=-2:{labels['height']}", "-c:v", "libx264", "-crf", "28"]
    output = ["-fps_mode", "vfr", "-threads", "1", str(path)]
    subprocess.check_call(["ffmpeg", "-v", "fatal", "-i", str(source), *encode, *output])
    return path


def main() -> None:
    halves = ["tune", "report"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=halves, action="append", help="default: both")
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--beside", help="a folder with another build of the commands")
    parser.add_argument("--no-peer", action="store_true", help="leave out RapidOCR")
    parser.add_argument("--printed", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    parts = arguments.part or PARTS
    builds = {"ours": ""} | ({"beside": arguments.beside} if arguments.beside else {})
    recordings = json.loads(LABELS.read_text(encoding="utf-8"))["recordings"]
    for half in arguments.half or halves:
        counts: Counts = Counter()
        for labels in (one for one in recordings if one["half"] == half):
            video = video_of(labels, arguments.folder)
            for name, folder in builds.items():
                with tempfile.TemporaryDirectory() as cache:
                    build = Commands(name, folder, video, labels, Path(cache))
                    lines = partial(build.lines, arguments.printed and name == "ours")
                    measures: list[Any] = [build.phrases, lines, build.headings]
                    for part, measure in zip(PARTS, measures, strict=True):
                        counts += measure() if part in parts else Counter()
            if "lines" in parts and not arguments.no_peer:
                counts += peer_lines(video, labels)
        report(half, counts)
        for name in builds if "phrases" in parts else []:
            seconds = counts[f"{name}, processor ms"] / 1000
            print(f"  {name}: first searches took {seconds:.1f} processor seconds")


if __name__ == "__main__":
    main()
