"""videoarm-audio beside faster-whisper: whole processes, the same `base` weights, no language.

The recordings come from the public test media, as made-up voices say little about accuracy.
"""

import argparse
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "bench"
MEDIA = Path(os.environ.get("VIDEOARM_TEST_MEDIA", ROOT / "../shared/media")) / "speech"
TALK = MEDIA / "en_ljspeech_138s.flac"
CLIP = MEDIA / "en_ljspeech_LJ001-0001.wav"
MUSIC = MEDIA / "nospeech_music_vibe_ace.ogg"
SENTENCES = [
    CLIP,
    MEDIA / "en_leopard.wav",
    MEDIA / "en_ljspeech_LJ001-0008.flac",
    MEDIA / "en_librispeech_2412-153948-0000.flac",
]
PAUSES = [2.0, 0.5, 4.0, 1.0, 9.0, 0.7, 1.5, 3.0, 0.6, 6.0, 1.2, 2.5]
# Spellings that are no mistakes.
SPELLINGS = {
    "15th": "fifteenth",
    "42": "forty two",
    "1455": "fourteen fifty five",
    "lowercase": "lower case",
    "woodcutters": "wood cutters",
    "woodblocks": "wood blocks",
    "letterpress": "letter press",
}


@dataclass
class Run:
    seconds: float
    processor_seconds: float
    megabytes: float
    segments: list[tuple[float, str]]

    def words(self) -> list[str]:
        return words(" ".join(text for _, text in self.segments))


@dataclass
class Bench:
    folder: Path
    peer_model: Path
    runs: int

    def ours(self, audio: Path, *, cached: bool = False) -> Run:
        if not cached:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
        return self.measure(["videoarm-audio", str(audio), "--all", "--quiet"])

    def peer(self, audio: Path, mode: str = "defaults") -> Run:
        script = Path(__file__).with_name("speech_peer.py")
        return self.measure([sys.executable, str(script), str(self.peer_model), str(audio), mode])

    def measure(self, command: list[str]) -> Run:
        started = time.perf_counter()
        output, usage = self.measure_output(command)
        seconds = time.perf_counter() - started
        segments = [(row["start_time"], row["text"]) for row in json.loads(output)["segments"]]
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, segments)

    def measure_output(self, command: list[str]) -> tuple[bytes, resource.struct_rusage]:
        variables = {
            "VIDEOARM_MODEL_DIR": str(ROOT / "target/tmp/models"),
            **os.environ,
            "VIDEOARM_CACHE_DIR": str(self.folder / "cache"),
        }
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as child:
            output = child.stdout.read() if child.stdout else b""
            _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise RuntimeError(f"{command[0]} failed: {output.decode()}")
        return output, usage

    def make(self, name: str, *arguments: str | Path) -> Path:
        path = self.folder / name
        command = ["ffmpeg", "-v", "error", "-y", *arguments, "-ar", "16000", "-ac", "1", path]
        subprocess.run(command, check=True)
        return path


def words(text: str) -> list[str]:
    plain = re.findall(r"[a-z0-9]+", text.lower())
    return " ".join(SPELLINGS.get(word, word) for word in plain).split()


def reference(audio: Path) -> list[str]:
    return words(audio.with_suffix(".txt").read_text())


def word_errors(heard: list[str], truth: list[str]) -> tuple[int, int, int]:
    """How many words are lost, changed and added, in an alignment with the fewest in all."""
    costs = [(0, 0, added) for added in range(len(heard) + 1)]
    for row, word in enumerate(truth, 1):
        above, costs = costs, [(row, 0, 0)]
        for other, diagonal, up in zip(heard, above, above[1:], strict=False):
            left = costs[-1]
            kept = (diagonal[0], diagonal[1] + (word != other), diagonal[2])
            costs.append(min(kept, (up[0] + 1, *up[1:]), (*left[:2], left[2] + 1), key=sum))
    return costs[-1]


def error_percent(heard: list[str], truth: list[str]) -> float:
    return 100 * sum(word_errors(heard, truth)) / len(truth)


def peer_model(size: str) -> Path:
    folder = WORK / f"faster-whisper-{size}"
    if not folder.exists():
        # In a process of its own: a child's peak memory counts its parent's.
        script = Path(__file__).with_name("speech_peer_model.py")
        subprocess.run([sys.executable, script, f"openai/whisper-{size}", folder], check=True)
    return folder


def speed(bench: Bench) -> None:
    for audio in (TALK, CLIP):
        rounds = [
            (bench.ours(audio), bench.peer(audio), bench.peer(audio, "batched"))
            for _ in range(bench.runs)
        ]
        medians = [
            statistics.median(run.seconds for run in runs) for runs in zip(*rounds, strict=True)
        ]
        for name, seconds, run in zip(
            ("ours", "defaults", "batched"), medians, rounds[0], strict=True
        ):
            errors = error_percent(run.words(), reference(audio))
            print(
                f"{audio.name} {name}: {seconds:.2f} s ({seconds / medians[0]:.2f}x ours), "
                f"{errors:.1f}% word errors, {run.megabytes:.0f} MB"
            )


def music(bench: Bench) -> None:
    for volume in (0.3, 1.0):
        graph = f"[1]volume={volume}[music];[0][music]amix=duration=first"
        mixed = bench.make(
            "mixed.wav", "-i", TALK, "-stream_loop", "-1", "-i", MUSIC, "-lavfi", graph
        )
        ours, peer = (
            error_percent(run(mixed).words(), reference(TALK)) for run in (bench.ours, bench.peer)
        )
        print(f"over music at volume {volume}: word errors {ours:.1f}%, peer {peer:.1f}%")
    alone, peer_alone = bench.ours(MUSIC), bench.peer(MUSIC)
    print(
        f"music alone: {len(alone.words())} words in {alone.seconds:.2f} s, "
        f"peer {len(peer_alone.words())} in {peer_alone.seconds:.2f} s"
    )


def starts(bench: Bench) -> None:
    """Sentences with their leading silence cut off, placed after pauses of known length."""
    trim = "silenceremove=start_periods=1:start_threshold=-35dB"
    sounds = [
        bench.make("one.raw", "-i", path, "-af", trim, "-f", "s16le").read_bytes()
        for path in SENTENCES
    ]
    samples, truths = b"", []
    for index, pause in enumerate(PAUSES):
        samples += bytes(int(pause * 16000) * 2)
        truths.append((len(samples) / 32000, reference(SENTENCES[index % len(sounds)])[1:3]))
        samples += sounds[index % len(sounds)]
    raw = bench.folder / "all.raw"
    raw.write_bytes(samples)
    audio = bench.make("starts.wav", "-f", "s16le", "-ar", "16000", "-i", raw)
    graph = "[1]volume=0.3[music];[0][music]amix=duration=first"
    mixed = bench.make("over.wav", "-i", audio, "-stream_loop", "-1", "-i", MUSIC, "-lavfi", graph)
    spoken = [word for path in SENTENCES for word in reference(path)] * (len(PAUSES) // len(sounds))
    for name, run in (
        ("ours", bench.ours(audio)),
        ("peer", bench.peer(audio)),
        ("ours over music", bench.ours(mixed)),
        ("peer over music", bench.peer(mixed)),
    ):
        errors = [
            min(abs(start - truth) for truth, opening in truths if opening == words(text)[1:3])
            for start, text in run.segments
            if any(opening == words(text)[1:3] for _, opening in truths)
        ]
        print(
            f"starts, {name}: {sum(error <= 0.5 for error in errors)} of {len(errors)} within 0.5 s, "
            f"off by {statistics.median(errors):.2f} s in the median and {max(errors):.2f} s at most, "
            f"{error_percent(run.words(), spoken):.1f}% word errors"
        )


def scale(bench: Bench) -> None:
    first, again = bench.ours(TALK), bench.ours(TALK, cached=True)
    print(
        f"heard again: {again.seconds:.3f} s, {first.seconds / again.seconds:.0f}x the first time"
    )
    long = bench.ours(bench.make("long.flac", "-stream_loop", "9", "-i", TALK))
    print(
        f"ten times the length: {long.seconds:.1f} s ({long.seconds / first.seconds:.1f}x), "
        f"{long.megabytes:.0f} MB against {first.megabytes:.0f} MB, "
        f"{error_percent(long.words(), reference(TALK) * 10):.1f}% word errors"
    )


def main() -> None:
    parts = {part.__name__: part for part in (speed, music, starts, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if not TALK.exists():
        sys.exit(f"There is no {TALK}. Set VIDEOARM_TEST_MEDIA to the public test media.")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), peer_model("base"), options.runs)
        bench.ours(CLIP)  # Fetches the model.
        for name in options.only:
            parts[name](bench)


if __name__ == "__main__":
    main()
