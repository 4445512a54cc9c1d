"""Five minutes of a long video's speech, beside faster-whisper's greedy, batched mode.

Both are whole processes, with the same `base` weights and no language given. No person has written
the words down, so the reference is a model's: the larger `small`, run by faster-whisper.
"""

import json
import statistics
import tempfile
from pathlib import Path

from speech import Bench, Run, peer_model, word_errors

EXCERPT_SECONDS = 300
COLUMNS = ["Way", "Time", "Over ours", "Processor", "Over ours", "Words lost", "Changed", "Added"]


def excerpt_of(bench: Bench, video: Path, start: int) -> Path:
    cut = ["-ss", str(start), "-t", str(EXCERPT_SECONDS)]
    return bench.make("excerpt.flac", *cut, "-i", video, "-vn")


def reference_words(bench: Bench, video: Path, start: int, excerpt: Path) -> list[str]:
    """Kept beside the models, as it takes longer than all the rest."""
    kept = bench.peer_model.with_name(f"{video.stem}-{video.stat().st_size}-{start}.json")
    if not kept.exists():
        larger = Bench(bench.folder, peer_model("small"), runs=1)
        kept.write_text(json.dumps(larger.peer(excerpt, "greedy").words()))
    return list(json.loads(kept.read_text()))


def medians(runs: list[Run]) -> tuple[float, float]:
    return (
        statistics.median(run.seconds for run in runs),
        statistics.median(run.processor_seconds for run in runs),
    )


def measure_speech(video: Path, duration: float, runs: int) -> list[list[str]]:
    """A row for each way, on the middle of the video."""
    start = max(0, round((duration - EXCERPT_SECONDS) / 2))
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), peer_model("base"), runs)
        excerpt = excerpt_of(bench, video, start)
        reference = reference_words(bench, video, start, excerpt)
        bench.measure_output(["videoarm-setup", "model", "base"])
        rounds = [(bench.ours(excerpt), bench.peer(excerpt, "batched")) for _ in range(runs)]
    ours, peer = map(list, zip(*rounds, strict=True))
    rows = []
    for name, results in (("videoarm-audio", ours), ("faster-whisper, batched", peer)):
        cells = [f"{video.name}: {name}"]
        for seconds, own in zip(medians(results), medians(ours), strict=True):
            cells += [f"{seconds:.1f} s", f"{seconds / own:.2f}"]
        lost, changed, added = word_errors(results[0].words(), reference)
        rows.append([*cells, f"{lost} of {len(reference)}", str(changed), str(added)])
    return rows
