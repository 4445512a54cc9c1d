"""Turns the recordings of labels/speech.json into a WAV file, words and speaker turns."""

import json
import re
import subprocess
import wave
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from streams import joined

RATE = 16000


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str
    words: str


def fetched(entry: Any, key: str, folder: Path) -> list[Path]:
    paths = [entry[key]] if isinstance(entry[key], str) else entry[key]
    (folder / "parts").mkdir(exist_ok=True)
    return [joined(entry | {"name": path.replace("/", "+"), "files": path}, folder / "parts") for path in paths]


def audio(entry: Any, folder: Path) -> Path:
    path = folder / f"{entry['name']}.wav"
    if path.exists():
        return path
    output = ["-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
    parts = [
        np.frombuffer(subprocess.check_output(["ffmpeg", "-v", "fatal", "-i", part, *output]), "<i2")
        for part in fetched(entry, "files", folder)
    ]
    if entry.get("combine") == "mix":
        # A call's sides end together, and the agent's may start late.
        size = max(map(len, parts))
        parts = [np.mean([np.pad(part, (size - len(part), 0)) for part in parts], 0).round().astype("<i2")]
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.concatenate(parts).tobytes())
    return path


def reference(entry: Any, folder: Path) -> tuple[list[Turn], str]:
    """The turns and the words. Either may be empty."""
    text = "\n".join(path.read_text("utf-8-sig") for path in fetched(entry, "reference", folder))
    stems = [Path(path).stem for path in ([entry["files"]] if isinstance(entry["files"], str) else entry["files"])]
    rows = [line.split() for line in text.splitlines() if line.strip()]
    match entry["reference_format"]:
        case "text":
            return [], text
        case "table":
            return [], " ".join(re.findall(rf"\b{stem}(?:\.mp3)?\t([^\t\n]*)", text)[0] for stem in stems)
        case "vtt":
            return [], " ".join(re.findall(r"-->.*\n((?:.+\n?)+)", text))
        case "rttm":
            turns = [Turn(float(r[3]), float(r[3]) + float(r[4]), r[7], "") for r in rows if r[1] == stems[0]]
        case "stm":
            turns = [Turn(float(r[3]), float(r[4]), r[2], " ".join(r[5:])) for r in rows]
        case "harper-valley":
            turns = [
                Turn(one["offset_ms"] / 1000, (one["offset_ms"] + one["duration_ms"]) / 1000, one["speaker_role"], words)
                for one in json.loads(text)
                if (words := re.sub(r"\[.*?]|<.*?>", "", one["human_transcript"]).strip())
            ]
        case other:
            raise ValueError(f"unknown reference format: {other}")
    return sorted(turns), " ".join(turn.words for turn in sorted(turns)).strip()
