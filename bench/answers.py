"""Counts the commands and tokens that an agent spends on the questions in labels/questions.json.

    scripts/bench answers prepare [--bare] WORK FOOTAGE...   # prints the agent's tasks
    scripts/bench answers score WORK

Give an agent the skill and the tasks, and nothing else. Each task puts a folder first on PATH whose
commands log each call and run the real ones, with an empty cache. Text, typed or printed, counts as
three characters a token. Every image that a reply names counts as viewed, at its patches of 28 px.

With --bare the agent is the peer: it has no skill, and the folder has `run LINE` for a shell with
ffmpeg, `view IMAGE` to declare each image that it opens, and `answer TEXT`.
"""

import argparse
import json
import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image

QUESTIONS = json.loads((Path(__file__).parent / "labels/questions.json").read_text())["questions"]
CHARACTERS_PER_TOKEN = 3
PATCH_PIXELS = 28
# Only what comes before it is scored, so that a time or an aside cannot match a pattern.
SEPARATOR = " -- "
BARE_COMMANDS = {"run": ["bash", "-c"], "view": ["echo"], "answer": ["true", "--answer"]}


def prepare(work: Path, footage: list[Path], is_bare: bool) -> None:
    front_door = shutil.which("videoarm") or sys.exit("videoarm is not on PATH")
    programs = [one for one in Path(front_door).parent.glob("videoarm*") if not one.suffix]
    commands = BARE_COMMANDS if is_bare else {one.name: [str(one)] for one in programs}
    print(f"Begin each answer with nothing but the thing asked for. Put more after {SEPARATOR!r}.")
    for question in QUESTIONS:
        found = [path for folder in footage for path in folder.rglob(question["video"])]
        if not found:
            sys.exit(f"{question['video']} is in none of the folders; labels/ says where it is from")
        folder = work / question["id"]
        folder.mkdir(parents=True)
        for name, command in commands.items():
            call = shlex.join(map(str, [sys.executable, Path(__file__).resolve(), "call", folder]))
            logger = folder / name
            logger.write_text(f'#!/bin/sh\nexec {call} {shlex.join(command)} "$@"\n')
            logger.chmod(0o755)
        print(f"With PATH={folder}:$PATH, about {found[0].resolve()}: {question['question']}")


def call(folder: Path, program: str, arguments: list[str]) -> int:
    # Models are kept: a user fetches them once.
    models = os.environ.get("VIDEOARM_MODEL_DIR", str(folder.parent / "models"))
    variables = {"VIDEOARM_CACHE_DIR": str(folder / "cache"), "VIDEOARM_MODEL_DIR": models}
    done = subprocess.run(
        [program, *arguments],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    named = {Path(path) for path in re.findall(r"/[^\s\"']+\.(?:jpg|png)", done.stdout)}
    # The peer's shell names many files that it never opens.
    is_shown = program != BARE_COMMANDS["run"][0]
    images = {str(path): patches(path) for path in named if is_shown and path.is_file()}
    row = {"words": [Path(program).name, *arguments], "printed": done.stdout, "images": images}
    with (folder / "calls.jsonl").open("a") as log:
        log.write(json.dumps(row) + "\n")
    print(done.stdout, end="")
    return done.returncode


def patches(path: Path) -> int:
    with Image.open(path) as image:
        return math.prod(math.ceil(side / PATCH_PIXELS) for side in image.size)


@dataclass
class Result:
    question: Any
    answer: str
    commands: int
    tokens: float

    @property
    def is_right(self) -> bool:
        short = self.answer.split(SEPARATOR)[0].strip().rstrip(".").strip("\"'`")
        return bool(re.fullmatch(self.question["right"], short, re.IGNORECASE))


def result_of(work: Path, question: Any) -> Result:
    log = work / question["id"] / "calls.jsonl"
    calls = [json.loads(line) for line in log.read_text().splitlines()]
    commands = sum(one["words"][0] != BARE_COMMANDS["view"][0] for one in calls)
    words = [word for one in calls for word in one["words"]]
    answers = [word for flag, word in pairwise(words) if flag == "--answer"]
    characters = sum(len(shlex.join(one["words"])) + len(one["printed"]) for one in calls)
    images = {path: cost for one in calls for path, cost in one["images"].items()}
    tokens = characters / CHARACTERS_PER_TOKEN + sum(images.values())
    return Result(question, answers[-1] if answers else "", commands, tokens)


def score(work: Path) -> None:
    results = [result_of(work, question) for question in QUESTIONS]
    for one in results:
        verdict = "right" if one.is_right else "WRONG"
        print(f"{one.question['id']} {verdict} {one.commands} {one.tokens:5.0f} {one.answer[:90]}")
    print("\n| Videos | Half | Right | Commands | Tokens |\n|---|---|---|---|---|")
    for length in ["clip", "long"]:
        for halves in [["tune"], ["report"], ["tune", "report"]]:
            some = [one for one in results if one.question["length"] == length]
            some = [one for one in some if one.question["half"] in halves]
            right = f"{sum(one.is_right for one in some)} of {len(some)}"
            commands = statistics.mean(one.commands for one in some)
            tokens = statistics.mean(one.tokens for one in some)
            print(f"| {length} | {' and '.join(halves)} | {right} | {commands:.1f} | {tokens:,.0f} |")


def main() -> None:
    if sys.argv[1:2] == ["call"]:
        sys.exit(call(Path(sys.argv[2]), sys.argv[3], sys.argv[4:]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["prepare", "score"])
    parser.add_argument("work", type=Path)
    parser.add_argument("footage", type=Path, nargs="*", help="folders that hold the videos")
    parser.add_argument("--bare", action="store_true", help="for the peer, which has only ffmpeg")
    arguments = parser.parse_intermixed_args()
    if arguments.action == "prepare":
        prepare(arguments.work.resolve(), arguments.footage, arguments.bare)
    else:
        score(arguments.work)


if __name__ == "__main__":
    main()
