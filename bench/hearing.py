"""Sounds, words, turns and speakers, on real recordings.

Run it with `scripts/bench hearing FOLDER`. What FOLDER lacks is fetched from the repositories that
labels/sounds.json and speech.json name. Tune on `--half tune` only. It fetches turbo, with which
`auto` hears again.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any

from opencc import OpenCC
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

import corpora
from corpora import Turn
from screens import Counts, report, tally, videoarm
from speech import peer_model, word_errors
from streams import joined

LABELS = Path(__file__).parent / "labels"
START_SECONDS = 0.03
TURN_SECONDS = 0.5
SHORT_SECONDS = 120
PARTS = ["sounds", "base", "auto", "peer"]


def timed(work: Callable[[], Any]) -> tuple[Any, int]:
    started = time.monotonic()
    return work(), round(1000 * (time.monotonic() - started))


def measure_sound(path: Path, labels: Any, cache: str) -> Counts:
    decode = ["ffmpeg", "-v", "fatal", "-i", str(path), "-f", "null", "-"]
    _, decoding = timed(lambda: subprocess.check_call(decode))
    reply, listening = timed(lambda: videoarm(cache, "sound", path))
    counts = Counter({"sound ms": listening, "bare decode ms": decoding})
    truth, events = labels["starts"], reply["events"]
    if labels["kind"] not in ("tones", "impacts"):
        kinds = {"tone", "impact", "dropout"} if labels["kind"] != "steady" else None
        false = [event["kind"] for event in events if kinds is None or event["kind"] in kinds]
        return counts + tally(f"{labels['kind']} without false events", path, [false], lambda found: not found)

    def is_near(at: float, others: list[float]) -> bool:
        return any(abs(at - other) <= START_SECONDS for other in others)

    starts = [event["start_time"] for event in events if event["kind"] + "s" == labels["kind"]]
    starts = [at for at in starts if is_near(at, truth) or not any(a <= at <= b for a, b in labels["unsure"])]
    counts += tally("counts exact", path, [len(starts)], lambda count: count == len(truth))
    return counts + tally("starts within 0.03 s", path, truth, lambda at: is_near(at, starts))


def units(text: str, language: str) -> list[str]:
    """Words as Whisper's paper normalises them, or characters for Chinese."""
    if language == "zh":
        return re.findall(r"\w", OpenCC("t2s").convert(text))
    normaliser = EnglishTextNormalizer() if language == "en" else BasicTextNormalizer()
    return str(normaliser(text)).split()


def measure_turns(segments: Any, truth: list[Turn], kind: str) -> Counts:
    """A turn is the start of anyone who did not speak last, unless it all lies within that speech."""
    changes = [b.start for a, b in pairwise(truth) if a.speaker != b.speaker and b.end > a.end]
    marked = [segment["start_time"] for segment in segments if segment.get("turn")]
    counts: Counts = Counter()
    for name, ones, others in [("turns found", changes, marked), ("turns true", marked, changes)]:
        counts[f"{kind}: {name}"] = sum(any(abs(a - b) <= TURN_SECONDS for b in others) for a in ones)
        counts[f"{kind}: {name}, of"] = len(ones)
    return counts


def measure_speakers(segments: Any, truth: list[Turn], name: str) -> Counts:
    """Tenths of a second in which one person speaks and is named, under the best mapping of names."""
    shared: defaultdict[tuple[str, str], int] = defaultdict(int)
    for at in (tenth / 10 for tenth in range(round(10 * max(turn.end for turn in truth)))):
        people = {turn.speaker for turn in truth if turn.start <= at < turn.end}
        letters = [one.get("speaker") for one in segments if one["start_time"] <= at < one["end_time"]]
        if len(people) == 1 and letters and letters[0]:
            shared[people.pop(), letters[0]] += 1
    people_list, total = sorted({turn.speaker for turn in truth}), sum(shared.values())
    orders = permutations("ABCDEF", len(people_list))
    right = max(sum(shared[pair] for pair in zip(people_list, order, strict=True)) for order in orders)
    named = {f"{name}: recordings named": int(total > 0), f"{name}: recordings named, of": 1}
    return Counter(named | {f"{name}: confusion": total - right, f"{name}: confusion, of": total})


def measure_speech(entry: Any, folder: Path, part: str, cache: str) -> Counts:
    path, (turns, text) = corpora.audio(entry, folder), corpora.reference(entry, folder)
    hear = partial(videoarm, cache, "audio", path, "--all", "--model", part)
    if part == "peer":
        script = Path(__file__).with_name("speech_peer.py")
        command = [sys.executable, str(script), str(peer_model("base")), str(path), "batched"]
        reply, taken = timed(lambda: json.loads(subprocess.check_output(command)))
    else:
        reply, taken = timed(lambda: hear("--speakers", "off"))
    length = "short" if path.stat().st_size <= SHORT_SECONDS * 2 * corpora.RATE else "long"
    counts = Counter({f"{part} ms, {length}": taken})
    if text:
        truth = units(text, entry["language"])
        heard = units(" ".join(segment["text"] for segment in reply["segments"]), entry["language"])
        errors = sum(word_errors(heard, truth))
        print(f"{path.stem}: {part}: {errors} errors in {len(truth)}, {taken} ms", flush=True)
        for group in (length, f"{entry['kind']} ({entry['language']})"):
            counts += Counter({f"{part}: errors, {group}": errors, f"{part}: errors, {group}, of": len(truth)})
    if part == "peer":
        return counts
    name, unaided = f"{part}, {entry['kind']}", hear()["segments"]
    if not turns:
        return counts
    counts += measure_turns(reply["segments"], turns, f"{name}, unnamed")
    counts += measure_turns(unaided, turns, name) + measure_speakers(unaided, turns, name)
    people = str(len({turn.speaker for turn in turns}))
    return counts + measure_speakers(hear("--speakers", people)["segments"], turns, f"{name}, number given")


def measure(folder: Path, part: str, cache: str) -> Counts:
    labels = json.loads((LABELS / ("sounds.json" if part == "sounds" else "speech.json")).read_text())
    entries = [entry for entry in labels["recordings"] if entry["half"] == folder.name]
    if part == "sounds":
        return sum((measure_sound(joined(one, folder), one, cache) for one in entries), Counter())
    return sum((measure_speech(entry, folder, part, cache) for entry in entries), Counter())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["tune", "report"], action="append", help="default: both")
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    arguments = parser.parse_args()
    for half in arguments.half or ["tune", "report"]:
        folder = arguments.folder.resolve() / half
        folder.mkdir(parents=True, exist_ok=True)
        counts: Counts = Counter()
        for part in arguments.part or PARTS:
            with tempfile.TemporaryDirectory() as cache:
                counts += measure(folder, part, cache)
        report(half, counts)
        print("\n".join(f"  {name}: {value}" for name, value in counts.items() if " ms" in name))


if __name__ == "__main__":
    main()
