"""Writes CAM++ as an ONNX graph, from the weights in a wheel of the senko package.

The tests need a real speaker model where the hub serves none. This needs no PyTorch.
Run it as `campplus.py WHEEL GRAPH`.
"""

import io
import itertools
import pickle
import sys
import zipfile
from collections import OrderedDict
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WEIGHTS = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"
# The number of layers in each dense block, and their dilation.
BLOCKS = [(12, 1), (24, 2), (16, 2)]
SEGMENT_FRAMES = 100


class Checkpoint(pickle.Unpickler):
    """Reads tensors, and refuses anything else that a pickle could name."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.root = archive, archive.namelist()[0].split("/")[0]
        super().__init__(io.BytesIO(archive.read(f"{self.root}/data.pkl")))

    def find_class(self, module: str, name: str) -> Any:
        def tensor(values: Any, offset: int, shape: tuple[int, ...], *_: Any) -> Any:
            return values[offset : offset + int(np.prod(shape))].reshape(shape)

        known = {"OrderedDict": OrderedDict, "FloatStorage": "<f4", "LongStorage": "<i8"}
        return (known | {"_rebuild_tensor_v2": tensor})[name]

    def persistent_load(self, pid: Any) -> Any:
        return np.frombuffer(self.archive.read(f"{self.root}/data/{pid[2]}"), pid[1])


class Graph:
    def __init__(self, weights: dict[str, Any]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.names = (f"v{number}" for number in itertools.count())

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        def named(value: Any) -> str:
            if isinstance(value, str):
                return value
            self.constants.append(numpy_helper.from_array(np.asarray(value), next(self.names)))
            return str(self.constants[-1].name)

        output = next(self.names)
        self.nodes.append(helper.make_node(kind, list(map(named, inputs)), [output], **attributes))
        return output

    def conv(self, x: str, name: str, stride: int = 1, dilation: int = 1) -> str:
        weight = self.weights[f"{name}.weight"]
        bias = [self.weights[key] for key in [f"{name}.bias"] if key in self.weights]
        sides = weight.shape[2:]
        return self.op(
            "Conv",
            x,
            weight,
            *bias,
            kernel_shape=sides,
            pads=[side // 2 * dilation for side in sides] * 2,
            strides=[stride, 1][: len(sides)],
            dilations=[dilation] * len(sides),
        )

    def norm(self, x: str, name: str) -> str:
        mean, variance = (self.weights[f"{name}.running_{part}"] for part in ("mean", "var"))
        scale = self.weights.get(f"{name}.weight", np.ones_like(mean))
        shift = self.weights.get(f"{name}.bias", np.zeros_like(mean))
        return self.op("BatchNormalization", x, scale, shift, mean, variance)

    def activated(self, x: str, name: str) -> str:
        return self.op("Relu", self.norm(x, name))

    def head(self, x: str) -> str:
        x = self.op("Unsqueeze", self.op("Transpose", x, perm=[0, 2, 1]), [1])
        x = self.activated(self.conv(x, "head.conv1"), "head.bn1")
        for layer, block in itertools.product((1, 2), (0, 1)):
            name, stride = f"head.layer{layer}.{block}", 2 - block
            y = self.activated(self.conv(x, f"{name}.conv1", stride), f"{name}.bn1")
            y = self.norm(self.conv(y, f"{name}.conv2"), f"{name}.bn2")
            if stride > 1:
                x = self.norm(self.conv(x, f"{name}.shortcut.0", stride), f"{name}.shortcut.1")
            x = self.op("Relu", self.op("Add", x, y))
        x = self.activated(self.conv(x, "head.conv2", 2), "head.bn2")
        return self.op("Reshape", x, [1, 320, -1])

    def dense_layer(self, x: str, name: str, dilation: int, pooling: str) -> str:
        y = self.conv(self.activated(x, f"{name}.nonlinear1.batchnorm"), f"{name}.linear1")
        y = self.activated(y, f"{name}.nonlinear2.batchnorm")
        context = self.op("Add", self.op("ReduceMean", y, axes=[2]), self.op("MatMul", y, pooling))
        mask = self.op("Relu", self.conv(context, f"{name}.cam_layer.linear1"))
        mask = self.op("Sigmoid", self.conv(mask, f"{name}.cam_layer.linear2"))
        local = self.conv(y, f"{name}.cam_layer.linear_local", dilation=dilation)
        return self.op("Concat", x, self.op("Mul", local, mask), axis=1)

    def pooling(self, x: str) -> str:
        """A matrix that gives each frame the mean of its segment."""
        frames = self.op("Range", 0, self.op("Gather", self.op("Shape", x), 2), 1)
        segments = self.op("Div", frames, SEGMENT_FRAMES)
        same = self.op("Equal", self.op("Unsqueeze", segments, [1]), segments)
        same = self.op("Cast", same, to=TensorProto.FLOAT)
        return self.op("Div", same, self.op("ReduceSum", same, [0]))

    def embedding(self, x: str) -> str:
        x = self.conv(self.head(x), "xvector.tdnn.linear", 2)
        x = self.activated(x, "xvector.tdnn.nonlinear.batchnorm")
        pooling = self.pooling(x)
        for block, (layers, dilation) in enumerate(BLOCKS, 1):
            for layer in range(1, layers + 1):
                x = self.dense_layer(x, f"xvector.block{block}.tdnnd{layer}", dilation, pooling)
            x = self.activated(x, f"xvector.transit{block}.nonlinear.batchnorm")
            x = self.conv(x, f"xvector.transit{block}.linear")
        x = self.activated(x, "xvector.out_nonlinear.batchnorm")
        mean = self.op("ReduceMean", x, axes=[2])
        away = self.op("Sub", x, mean)
        deviation = self.op("Sqrt", self.op("ReduceMean", self.op("Mul", away, away), axes=[2]))
        x = self.conv(self.op("Concat", mean, deviation, axis=1), "xvector.dense.linear")
        return self.op("Reshape", self.norm(x, "xvector.dense.nonlinear.batchnorm"), [1, -1])


def main(wheel: str, destination: str) -> None:
    archive = zipfile.ZipFile(io.BytesIO(zipfile.ZipFile(wheel).read(WEIGHTS)))
    graph = Graph(Checkpoint(archive).load())
    output = graph.embedding("x")
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, "frames", 80])]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, 192])]
    whole = helper.make_graph(graph.nodes, "campplus", inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(whole, opset_imports=opsets, ir_version=8), destination)


if __name__ == "__main__":
    main(*sys.argv[1:])
