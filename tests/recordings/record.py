#!/usr/bin/env python3
"""Records real pages in Chromium, with exact truth: record.py FOLDER [NAME...]

Writes NAME-30.mp4 and NAME-60.mp4, each with a .json, and skips those that are up to date.
Frames count from 0, and boxes are [x, y, width, height].

glitches   `frame` is the first wrong frame. A stall's `frames` are the repeated ones, and its `dx`
           is the leap that follows.
durations  `first` and `last` are the first and last frames that differ from the one before.
           For `busy`, they are the first and last that show the spinner.
steps      `from` and `to` are press and release, or the first and last key or turn of the wheel.
           `response_seconds` runs from `to` until `result` shows, or begins to slide or fade in.
           A response without new text has no `result`. A click with neither had no response.
dropped    Spans of seconds whose frames the file lacks.
"""

import hashlib
import json
import sys
from pathlib import Path

from browser import new_tab
from encode import encode
from flows import FLOWS
from take import PAGES, Take

CRF_BY_FPS = {60: 18, 30: 30}


def hash_of_sources() -> str:
    sources = sorted([*PAGES.parent.glob("*.py"), *PAGES.iterdir()])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def record(folder: Path, names: list[str]) -> None:
    sources = hash_of_sources()

    def is_current(video: Path) -> bool:
        truth = video.with_suffix(".json")
        return video.exists() and truth.exists() and sources in truth.read_text()

    wanted = [(name, fps, folder / f"{name}-{fps}.mp4") for name in names for fps in CRF_BY_FPS]
    missing = [(name, fps, video) for name, fps, video in wanted if not is_current(video)]
    if not missing:
        return
    folder.mkdir(parents=True, exist_ok=True)
    screenshots: dict[str, bytes] = {}
    with new_tab() as tab:
        for name, fps, video in missing:
            video.with_suffix(".json").unlink(missing_ok=True)
            take = Take(tab, fps, screenshots)
            FLOWS[name](take)
            encode(take, CRF_BY_FPS[fps], video)
            video.with_suffix(".json").write_text(
                json.dumps({**take.truth(), "sources": sources}) + "\n"
            )
            print(f"{video} ({take.now:.1f} s)", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") or not set(sys.argv[2:]) <= FLOWS.keys():
        sys.exit(f"{__doc__}\nNames: {', '.join(FLOWS)}")
    record(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(FLOWS))
