"""SigLIP as the transformers library runs it: the peer of `pictures.py`, and the tests' reference.

`scripts/bench pictures_peer reference` writes `tests/pictures/reference.json`. To check another
model, give `--model` and run `cargo test --test commands pictures::vectors`.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

ROOT = Path(__file__).parent.parent
MEDIA = Path(os.environ.get("VIDEOARM_TEST_MEDIA", ROOT.parent / "shared" / "media"))
DEFAULT_MODEL = "google/siglip-base-patch16-224"
SPACING_SECONDS = 3
BATCH = 8
# Whole numbers keep the file small, and move a cosine by under 0.0001.
STEPS_IN_ONE = 2000

REFERENCE_TEXTS = [
    "a red car",
    "A  DOG, catching a frisbee!",
    "the café's 2 naïve waiters",
    "赤い車",
    "a very long description " * 30,
]
# What ffmpeg is given to make each picture. Plain ones are the hardest for 8-bit arithmetic.
REFERENCE_PICTURES = [
    ["-f", "lavfi", "-i", "color=black"],
    ["-f", "lavfi", "-i", "color=red"],
    ["-f", "lavfi", "-i", "mandelbrot"],
    ["-i", "{root}/docs/sample/error.png"],
    ["-ss", "8", "-i", "{media}/video/w3c_keyboard.mp4"],
    ["-ss", "12", "-i", "{media}/video/w3c_keyboard.mp4"],
    ["-ss", "3", "-i", "{media}/video/multi_2video_2audio_2subs_nasa.mp4"],
    ["-ss", "11", "-i", "{media}/real/screen_travis_ci_logs.mp4"],
]


class Siglip:
    def __init__(self, name: str) -> None:
        self.model = AutoModel.from_pretrained(name).eval()
        self.processor = AutoProcessor.from_pretrained(name)
        self.side = self.model.config.vision_config.image_size

    def pictures(self, pictures: list[Any]) -> Any:
        inputs = self.processor(images=pictures, return_tensors="pt")
        return torch.nn.functional.normalize(self.model.vision_model(**inputs).pooler_output)

    def texts(self, texts: list[str]) -> Any:
        options = {"padding": "max_length", "max_length": 64, "truncation": True}
        inputs = self.processor(text=[t.lower() for t in texts], return_tensors="pt", **options)
        output = self.model.text_model(input_ids=inputs["input_ids"])
        return torch.nn.functional.normalize(output.pooler_output)


def batches_of_frames(video: str, side: int) -> Iterator[list[Any]]:
    """The first frame of every 3 s, decoded while the model works."""
    slot = f"floor(t/{SPACING_SECONDS})-floor(prev_selected_t/{SPACING_SECONDS})"
    filters = f"setpts=PTS-STARTPTS,select='eq(n,0)+gte({slot},1)',scale={side}:{side}"
    output = ["-fps_mode", "passthrough", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
    command = ["ffmpeg", "-v", "error", "-i", video, "-map", "0:v:0", "-vf", filters, *output]
    size = 3 * side * side
    with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
        while ffmpeg.stdout and (data := ffmpeg.stdout.read(BATCH * size)):
            starts = range(0, len(data), size)
            yield [Image.frombytes("RGB", (side, side), data[at : at + size]) for at in starts]


def search(siglip: Siglip, video: str, texts: list[str]) -> None:
    """Prints the times of the best five frames for each text."""
    frames = torch.cat([siglip.pictures(some) for some in batches_of_frames(video, siglip.side)])
    best = (siglip.texts(texts) @ frames.T).topk(min(5, len(frames))).indices
    print(json.dumps((best * SPACING_SECONDS).tolist()))


def speed(siglip: Siglip) -> None:
    """Prints the seconds that a frame takes, at the best size of batch."""
    seconds = []
    for size in (1, 1, 4, 4, BATCH, BATCH, 2 * BATCH):
        pixels = torch.rand(size, 3, siglip.side, siglip.side)
        start = time.perf_counter()
        siglip.model.vision_model(pixel_values=pixels)
        seconds.append((time.perf_counter() - start) / size)
    print(min(seconds))


def reference(siglip: Siglip, name: str) -> None:
    def row(key: str, value: object, vectors: Any) -> str:
        vector = (vectors[0] * STEPS_IN_ONE).round().int().tolist()
        return json.dumps({key: value, "vector": vector}, separators=(",", ":"))

    def picture(words: list[str]) -> Any:
        given = [word.format(root=ROOT, media=MEDIA) for word in words]
        still = ["-map", "0:v:0", "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-"]
        file = subprocess.check_output(["ffmpeg", "-v", "error", *given, *still])
        return Image.open(BytesIO(file)).convert("RGB")

    rows = [row("text", text, siglip.texts([text])) for text in REFERENCE_TEXTS]
    rows += [row("ffmpeg", one, siglip.pictures([picture(one)])) for one in REFERENCE_PICTURES]
    cases = ",\n".join(rows)
    path = ROOT / "tests" / "pictures" / "reference.json"
    path.write_text(f'{{"model":{json.dumps(name)},"cases":[\n{cases}\n]}}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["search", "speed", "reference"])
    parser.add_argument("words", nargs="*", help="for search: a video, and descriptions")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    siglip = Siglip(arguments.model)
    if arguments.action == "search":
        search(siglip, arguments.words[0], arguments.words[1:])
    elif arguments.action == "speed":
        speed(siglip)
    else:
        reference(siglip, arguments.model)


if __name__ == "__main__":
    main()
