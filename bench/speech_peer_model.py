"""Converts a Whisper model for faster-whisper, to 8 bits: speech_peer_model.py REPOSITORY FOLDER.

CTranslate2's own converter needs PyTorch and Transformers, several gigabytes, only to read the
weights. This fills in the same specification from the safetensors file.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from huggingface_hub import hf_hub_download


class Weights:
    """The tensors of a safetensors file: a JSON header after its length, then plain arrays."""

    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        length = int.from_bytes(content[:8], "little")
        self.header = json.loads(content[8 : 8 + length])
        self.data = memoryview(content)[8 + length :]

    def get(self, name: str) -> Any:
        entry = self.header[f"model.{name}"]
        kind = {"F32": "<f4", "F16": "<f2"}[entry["dtype"]]
        values = np.frombuffer(self.data[slice(*entry["data_offsets"])], kind)
        return values.reshape(entry["shape"]).astype(np.float32)

    def set_norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.get(f"{name}.weight"), self.get(f"{name}.bias")

    def set_linear(self, spec: Any, *names: str) -> None:
        """Several layers are stacked into one. Whisper's keys have no bias."""
        weights = [self.get(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if "k_proj" in name else self.get(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def set_attention(self, spec: Any, name: str, stacks: list[str]) -> None:
        self.set_norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, stack in zip(spec.linear, stacks, strict=True):
            self.set_linear(linear, *(f"{name}.{part}_proj" for part in stack.split()))

    def set_side(self, spec: Any, side: str) -> None:
        spec.position_encodings.encodings = self.get(f"{side}.embed_positions.weight")
        self.set_norm(spec.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(spec.layer):
            name = f"{side}.layers.{index}"
            self.set_attention(layer.self_attention, f"{name}.self_attn", ["q k v", "out"])
            if side == "decoder":
                self.set_attention(layer.attention, f"{name}.encoder_attn", ["q", "k v", "out"])
            self.set_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            self.set_linear(layer.ffn.linear_0, f"{name}.fc1")
            self.set_linear(layer.ffn.linear_1, f"{name}.fc2")


def convert(repository: str, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:

        def fetch(name: str) -> Path:
            return Path(hf_hub_download(repository, name, cache_dir=scratch))

        config, generation, tokenizer = (
            json.loads(fetch(f"{name}.json").read_bytes())
            for name in ("config", "generation_config", "tokenizer")
        )
        weights = Weights(fetch("model.safetensors"))
        spec = WhisperSpec(
            config["encoder_layers"],
            config["encoder_attention_heads"],
            config["decoder_layers"],
            config["decoder_attention_heads"],
        )
        weights.set_linear(spec.encoder.conv1, "encoder.conv1")
        weights.set_linear(spec.encoder.conv2, "encoder.conv2")
        weights.set_side(spec.encoder, "encoder")
        weights.set_side(spec.decoder, "decoder")
        spec.decoder.embeddings.weight = weights.get("decoder.embed_tokens.weight")
        spec.decoder.projection.weight = weights.get("decoder.embed_tokens.weight")

        ids = tokenizer["model"]["vocab"] | {
            token["content"]: token["id"] for token in tokenizer["added_tokens"]
        }
        tokens = sorted(ids, key=ids.get)
        tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
        spec.register_vocabulary(tokens)
        spec.config.suppress_ids = generation["suppress_tokens"]
        spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
        spec.config.alignment_heads = generation["alignment_heads"]
        spec.config.lang_ids = sorted(generation["lang_to_id"].values())
        spec.validate()
        spec.optimize(quantization="int8")

        folder = Path(scratch) / "converted"
        folder.mkdir()
        spec.save(str(folder))
        shutil.copyfile(fetch("tokenizer.json"), folder / "tokenizer.json")
        folder.rename(destination)


convert(sys.argv[1], Path(sys.argv[2]))
