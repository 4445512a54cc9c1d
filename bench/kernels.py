"""Our kernels beside ggml's own, built for this processor and with its llamafile kernels on.

One program runs both, on the same 8-bit `base` weights and one thread. The build has a folder of
its own, as whisper.cpp is not rebuilt when its variables change.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from speech import ROOT, TALK, WORK, word_errors, words

WAYS = {
    "ggml": "ggml, plain attention",
    "ggml-flash": "ggml, flash attention",
    "AVX2": "Ours, AVX2",
    "AVX-512": "Ours, AVX-512",
    "AVX-512 VNNI": "Ours, AVX-512 VNNI",
}


def build() -> Path:
    folder = WORK / "llamafile"
    command = ["cargo", "build", "--release", "--locked", "--package", "videoarm-whisper"]
    command += ["--example", "kernels", "--target-dir", str(folder)]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"GGML_LLAMAFILE": "ON"}, check=True)
    return folder / "release/examples/kernels"


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(program: Path, model: str, samples: Path) -> None:
    print("| Way | Encoder | Decoder | Processor, in all | Words unlike the first row's |")
    print("|---" * 5 + "|")
    first: list[str] = []
    for way, name in WAYS.items():
        before = processor_seconds()
        done = subprocess.run(
            [program, model, samples, way], check=False, capture_output=True, text=True
        )
        if "NoSuchKernels" in done.stderr:
            print(f"| {name} | not on this processor | | | |")
            continue
        done.check_returncode()
        features, *lines = done.stdout.splitlines()
        if "llamafile: 1" not in features:
            raise RuntimeError(f"ggml was built without its fast paths: {features}")
        encoder, decoder, texts = zip(*(line.split("\t") for line in lines), strict=True)
        heard = words(" ".join(texts))
        first = first or heard
        times = [sum(map(float, encoder)), sum(map(float, decoder)), processor_seconds() - before]
        cells = " | ".join(f"{seconds:.1f} s" for seconds in times)
        print(
            f"| {name} | {cells} | {sum(word_errors(heard, first))} of {len(first)} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, nargs="?", default=TALK)
    parser.add_argument("--start", default="0", help="of the two minutes that are heard")
    options = parser.parse_args()
    model = json.loads(subprocess.check_output(["videoarm-setup", "model", "base", "--json"]))
    with tempfile.TemporaryDirectory() as folder:
        samples = Path(folder) / "samples"
        cut = ["-ss", options.start, "-t", "120", "-i", options.recording]
        form = ["-ar", "16000", "-ac", "1", "-f", "f32le"]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *cut, *form, samples], check=True)
        compare(build(), model["path"], samples)


if __name__ == "__main__":
    main()
