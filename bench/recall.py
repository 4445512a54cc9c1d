"""Recall on a ledger of 10,000 rows, beside an empty query on the same ledger.

Each row is a copy of a real `videoarm-audio` row with twenty other lines of speech. Times are of
the whole process. Run it with `scripts/bench recall`.
"""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROWS = 10_000
LINES_PER_ROW = 20
RUNS = 5
ALPHABETS = {
    "Latin": "abcdefghijklmnopqrstuvwxyz",
    "Cyrillic": "".join(map(chr, range(0x430, 0x450))),
}


def run(folder: Path, *command: str) -> str:
    variables = {"VIDEOARM_MEMORY": "task.json", "VIDEOARM_CACHE_DIR": str(folder / "cache")}
    return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True)


def make_task(folder: Path, words: list[str], rng: random.Random) -> Path:
    run(folder, "ffmpeg", "-nostdin", "-v", "error", "-f", "lavfi", "-i", "sine=d=2", "talk.wav")
    (folder / "talk.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nHello\n")
    run(folder, "videoarm-memory", "init", "talk.wav", "--question", "What is said?")
    run(folder, "videoarm-audio", "talk.wav")
    ledger = folder / "task.ledger.jsonl"
    row = json.loads(ledger.read_text(encoding="utf-8").splitlines()[-1])
    line = row["text"][0]
    with ledger.open("a", encoding="utf-8") as rows:
        for number in range(2, ROWS + 1):
            texts = (" ".join(rng.choices(words, k=10)).capitalize() for _ in range(LINES_PER_ROW))
            row |= {"id": f"ev-{number:04}", "text": [line | {"text": text} for text in texts]}
            print(json.dumps(row, ensure_ascii=False, separators=(",", ":")), file=rows)
    return ledger


def measure(folder: Path, keywords: list[str]) -> tuple[float, int]:
    """The median seconds, and the number of matches."""
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        reply = run(folder, "videoarm-recall", *keywords)
        times.append(time.perf_counter() - start)
    return statistics.median(times), json.loads(reply)["total"]


def main() -> None:
    print("| Ledger | Query | Matches | Seconds | Times the empty query |\n|---|---|---|---|---|")
    for script, letters in ALPHABETS.items():
        rng = random.Random(1)
        words = ["".join(rng.choices(letters, k=rng.randint(3, 8))) for _ in range(3000)]
        queries = {
            "empty": [],
            "one word": [words[0].upper()],
            "three words": words[:3],
            "one letter": [letters[4]],
        }
        with tempfile.TemporaryDirectory() as name:
            megabytes = make_task(Path(name), words, rng).stat().st_size / 1e6
            results = {label: measure(Path(name), query) for label, query in queries.items()}
        for label, (seconds, total) in results.items():
            ratio = seconds / results["empty"][0]
            print(
                f"| {script}, {megabytes:.0f} MB | {label} | {total} | {seconds:.2f} | {ratio:.1f} |"
            )


if __name__ == "__main__":
    main()
