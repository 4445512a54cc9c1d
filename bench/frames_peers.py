"""The fastest plain way to get frames from each peer library, with all its threads."""

from pathlib import Path

import av
import cv2

try:
    import decord
except ImportError:  # It has no build for Arm.
    decord = None


class UnreadableError(Exception):
    """The library cannot decode this file."""


def opencv_seeking(video: Path, frames: list[int]) -> None:
    capture = cv2.VideoCapture(str(video))
    for frame in frames:
        capture.set(cv2.CAP_PROP_POS_FRAMES, frame)
        if not capture.read()[0]:
            raise UnreadableError


def opencv_reading(video: Path, frames: list[int]) -> None:
    capture = cv2.VideoCapture(str(video))
    capture.set(cv2.CAP_PROP_POS_FRAMES, frames[0])
    for frame in range(frames[0], frames[-1] + 1):
        if not (capture.read()[0] if frame in frames else capture.grab()):
            raise UnreadableError


def pyav_keyframes(video: Path, frames: list[int], fps: int) -> None:
    """The keyframe before each frame. Frame threads would only delay it."""
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        stream.codec_context.skip_frame = "NONKEY"
        for frame in frames:
            container.seek(frame * av.time_base // fps)
            packet = next(container.demux(stream))
            pictures = stream.decode(packet) or stream.decode(None)
            pictures[0].to_ndarray(format="rgb24")


def pyav_exact(video: Path, frames: list[int], fps: int) -> None:
    """Seeks only where the next frame is more than a keyframe interval away."""
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        pictures, reached = container.decode(stream), None
        for frame in frames:
            if reached is None or frame - reached > 5 * fps:
                container.seek(frame * av.time_base // fps)
                pictures = container.decode(stream)
            picture = next(p for p in pictures if (p.time or 0) * fps > frame - 0.5)
            picture.to_ndarray(format="rgb24")
            reached = frame


def decord_batch(video: Path, frames: list[int]) -> None:
    if decord is None:
        raise UnreadableError
    try:
        decord.VideoReader(str(video)).get_batch(frames).asnumpy()
    except RuntimeError as error:
        raise UnreadableError from error
    except decord.DECORDError as error:
        raise UnreadableError from error
