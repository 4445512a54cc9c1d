"""faster-whisper as a whole process: speech_peer.py MODEL AUDIO defaults|greedy|batched."""

import json
import sys

from faster_whisper import BatchedInferencePipeline, WhisperModel


def transcribe(folder: str, audio: str, mode: str) -> None:
    model = WhisperModel(folder, device="cpu", compute_type="int8")
    if mode == "batched":
        segments, _ = BatchedInferencePipeline(model).transcribe(audio, beam_size=1)
    elif mode == "greedy":
        segments, _ = model.transcribe(audio, beam_size=1)
    else:
        segments, _ = model.transcribe(audio)
    rows = [{"text": segment.text, "start_time": segment.start} for segment in segments]
    print(json.dumps({"segments": rows}))


transcribe(*sys.argv[1:])
