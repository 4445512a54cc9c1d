"""The picture search on real footage, beside the transformers library on the same weights.

Run it with `scripts/bench pictures FOLDER`. `bench/labels/pictures.json` says where the `film.mp4`
and `talk.mp4` that FOLDER must hold come from. A hit is right when its frame lies in a labelled
span.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
MEDIA = Path(os.environ.get("VIDEOARM_TEST_MEDIA", HERE.parent.parent / "shared" / "media"))
LABELS = json.loads((HERE / "labels" / "pictures.json").read_text())
TIMED_FRAMES = 100


class Run(NamedTuple):
    reply: Any
    seconds: float
    processor_seconds: float
    megabytes: float


def run(*command: str | Path, cache: str = "") -> Run:
    variables = os.environ | {"VIDEOARM_CACHE_DIR": cache}
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, env=variables)
    output = child.stdout.read() if child.stdout else b""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        sys.exit(f"{command} failed: {output.decode()}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    seconds = time.perf_counter() - start
    return Run(json.loads(output), seconds, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def find(cache: str, video: Path, text: str) -> Run:
    flags = ["--in", "picture", "--budget", "0", "--limit", "5", "--quiet"]
    return run("videoarm-find", video, text, *flags, cache=cache)


def peer(*words: str | Path) -> Run:
    name = os.environ.get("VIDEOARM_PICTURE_MODEL")
    model = ["--model", name] if name else []
    return run(sys.executable, HERE / "pictures_peer.py", *words, *model)


def frame_times(video: Path) -> list[float]:
    entries = ["-select_streams", "v:0", "-show_entries", "packet=pts_time", "-of", "json"]
    packets = run("ffprobe", "-v", "error", *entries, video).reply["packets"]
    times = sorted(float(packet["pts_time"]) for packet in packets)
    return [seconds - times[0] for seconds in times]


def score(label: Any, times: list[float]) -> Counter[str]:
    right = [any(start <= at <= end for start, end in label["spans"]) for at in times]
    return Counter({"first": int(right[0]), "one of five": int(any(right))})


def accuracy(folder: Path, halves: list[str], with_peer: bool) -> None:
    totals: dict[str, Counter[str]] = {}

    def count(who: str, label: Any, counts: Counter[str]) -> None:
        for group in [label["half"], *(["film"] if label["file"] == "film.mp4" else [])]:
            totals.setdefault(f"{group}, {who}", Counter()).update(counts | Counter({"of": 1}))

    for name in dict.fromkeys(label["file"] for label in LABELS["descriptions"]):
        video = next(path for path in [folder / name, *MEDIA.glob(f"*/{name}")] if path.exists())
        labels, absent = (
            [one for one in LABELS[key] if one["file"] == name and one["half"] in halves]
            for key in ("descriptions", "absent")
        )
        times = frame_times(video)
        with tempfile.TemporaryDirectory() as cache:
            for label in labels:
                hits = find(cache, video, label["text"]).reply["hits"]
                counts = score(label, [times[hit["frame"]] for hit in hits])
                counts["right, but called weak"] = counts["first"] and hits[0]["weak"]
                count("videoarm", label, counts)
                found = [(round(times[hit["frame"]], 1), hit["score"]) for hit in hits]
                print("right" if counts["first"] else "WRONG", label["text"], found, flush=True)
            for label in absent:
                best = find(cache, video, label["text"]).reply["hits"][0]
                count("absent things", label, Counter({"called weak": int(best["weak"])}))
                print("absent", label["text"], best["score"], flush=True)
        if with_peer and labels:
            best_times = peer("search", video, *(label["text"] for label in labels)).reply
            for label, five in zip(labels, best_times, strict=True):
                count("transformers", label, score(label, five))
    for group, counts in sorted(totals.items()):
        print(f"{group}: " + ", ".join(f"{key} {value}" for key, value in counts.items()))


def seconds_a_frame(film: Path) -> float:
    """From searches of two videos whose every frame is a cut, so it includes a little decoding."""
    runs = []
    with tempfile.TemporaryDirectory() as cache:
        for frames in (2, TIMED_FRAMES):
            video = Path(cache) / f"{frames}.mp4"
            cuts = ["-vf", "framestep=3,scale=224:224,setpts=10*N/TB", "-frames:v", str(frames)]
            source = ["-skip_frame", "nokey", "-stream_loop", "1", "-i", str(film), "-an"]
            output = ["-fps_mode", "passthrough", "-g", "1", str(video)]
            subprocess.check_call(["ffmpeg", "-v", "fatal", *source, *cuts, *output])
            runs.append(find(cache, video, "a tree"))
    few, many = (one.reply["searched"][0]["count"] for one in runs)
    return float((runs[1].seconds - runs[0].seconds) / (many - few))


def speed(film: Path) -> None:
    ours, theirs = seconds_a_frame(film), peer("speed").reply
    print(f"A frame: {ours * 1000:.0f} ms, PyTorch {theirs * 1000:.0f} ms: {theirs / ours:.2f}x")
    texts = [label["text"] for label in LABELS["descriptions"][:10]]
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (find(cache, film, text) for text in texts)
    other = peer("search", film, texts[0])
    print(
        f"First search: {first.seconds:.1f} s, {first.megabytes:.0f} MB, "
        f"{first.reply['searched'][0]['count']} frames; transformers {other.seconds:.1f} s, "
        f"{other.megabytes:.0f} MB: {other.seconds / first.seconds:.2f}x"
    )
    print(f"  processor seconds: {first.processor_seconds:.0f} and {other.processor_seconds:.0f}")
    median = statistics.median(one.seconds for one in later)
    print(f"A later query: {median:.2f} s, 1/{first.seconds / median:.0f} of the first")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--half", choices=["tune", "report"], help="default: both")
    parser.add_argument("--no-peer", action="store_true", help="accuracy without transformers")
    arguments = parser.parse_args()
    # No download is timed: the peer has its own copy by the time of its first search.
    fetched = subprocess.check_output(["videoarm-setup", "model", "picture", "--json"])
    os.environ["VIDEOARM_MODEL_DIR"] = str(Path(json.loads(fetched)["path"]).parent.parent)
    if arguments.only != "speed":
        halves = [arguments.half] if arguments.half else ["tune", "report"]
        accuracy(arguments.folder, halves, not arguments.no_peer)
    if arguments.only != "accuracy":
        speed(arguments.folder / "film.mp4")


if __name__ == "__main__":
    main()
