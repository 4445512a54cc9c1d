"""How often the checker fails an honest answer, and passes a doctored one.

    scripts/bench checker MEDIA [--half tune] [--beside FOLDER]

MEDIA is the folder of public test media, and the answers are in labels/checker.json. Each answer
gets a task of its own, which cites the labelled frames, without OCR, and the transcript. None gives
--seen. FOLDER holds the commands of another build, which is measured in the same way.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LABELS = Path(__file__).parent / "labels/checker.json"


@dataclass
class Build:
    commands: Path
    work: Path

    def run(self, task: Path, program: str, *arguments: str) -> Any:
        # Models are kept: a user fetches them once.
        models = os.environ.get("VIDEOARM_MODEL_DIR", str(self.work.parent / "models"))
        variables = {
            "VIDEOARM_CACHE_DIR": str(self.work / "cache"),
            "VIDEOARM_MODEL_DIR": models,
            "VIDEOARM_MEMORY": str(task / "task.json"),
        }
        command = [str(self.commands / f"videoarm-{program}"), *arguments, "--quiet"]
        return json.loads(subprocess.check_output(command, env=os.environ | variables))


@dataclass
class Result:
    is_honest: bool
    half: str
    is_valid: bool

    @property
    def is_wrong(self) -> bool:
        return self.is_valid != self.is_honest


def gather_evidence(build: Build, task: Path, video: str, recording: Any) -> list[str]:
    """Begins the task, and returns the flags that cite its evidence."""
    options = [word for option in recording["options"] for word in ("--option", option)]
    build.run(task, "memory", "init", video, "--question", recording["question"], *options)
    flags = []
    if recording["frames"]:
        times = ",".join(map(str, recording["frames"]))
        reply = build.run(task, "extract-frames", video, "--times", times, "--review")
        viewed = ",".join(map(str, reply["pending_batch"]["indices"]))
        flags += ["--evidence", reply["evidence_id"], "--viewed", viewed]
    if recording["speech"]:
        flags += ["--evidence", build.run(task, "audio", video, "--budget", "0")["evidence_id"]]
    return flags


def measure(build: Build, media: Path, halves: list[str]) -> list[Result]:
    results = []
    for recording in json.loads(LABELS.read_text(encoding="utf-8"))["recordings"]:
        begun = Path(tempfile.mkdtemp(dir=build.work))
        flags = gather_evidence(build, begun, str(media / recording["file"]), recording)
        for number, answer in enumerate(recording["answers"]):
            if answer["half"] not in halves:
                continue
            task = shutil.copytree(begun, begun.with_name(f"{begun.name}-{number}"))
            claim = ["--answer", answer["text"], "--confidence", "0.9"]
            reply = build.run(task, "memory", "answer", *claim, *flags)
            results.append(Result(answer["honest"], answer["half"], reply["evidence_valid"]))
            if results[-1].is_wrong:
                fault = "failed" if answer["honest"] else "passed"
                print(f"{fault} ({answer['half']}): {answer['text']}", file=sys.stderr)
                print(
                    *(f"    {one}\n" for one in reply["problems"]), sep="", end="", file=sys.stderr
                )
    return results


def rate(results: list[Result], half: str, is_honest: bool) -> str:
    some = [one for one in results if one.half == half and one.is_honest == is_honest]
    return f"{sum(one.is_wrong for one in some)} of {len(some)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("media", type=Path)
    parser.add_argument("--half", choices=["tune", "report"])
    parser.add_argument("--beside", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    halves = [arguments.half] if arguments.half else ["tune", "report"]
    front_door = shutil.which("videoarm") or sys.exit("videoarm is not on PATH")
    builds = {"this": Path(front_door).parent}
    if arguments.beside:
        builds["other"] = arguments.beside.resolve()
    rows = ["| Build | Half | Honest answers failed | Doctored answers passed |\n|---|---|---|---|"]
    with tempfile.TemporaryDirectory() as folder:
        for name, commands in builds.items():
            print(f"With {commands}:", file=sys.stderr)
            build = Build(commands, Path(tempfile.mkdtemp(dir=folder)))
            results = measure(build, arguments.media.resolve(), halves)
            for half in halves:
                rates = [rate(results, half, is_honest) for is_honest in (True, False)]
                rows.append(f"| {name} | {half} | {' | '.join(rates)} |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
