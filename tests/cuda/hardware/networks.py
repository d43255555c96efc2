"""ResNet-50 and MiniLM in plain PyTorch, with seeded weights.

Run as a program, it writes their graphs to a folder, as .onnx files that name a file for each
weight. `write_weights` makes those where they are needed, so that the bundle need not carry them.
"""

import io
import sys
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(channels: int, filters: int, side: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(channels, filters, side, stride, side // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(filters))


class Bottleneck(nn.Module):
    def __init__(self, channels: int, width: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            *(convolution(channels, width, 1), nn.ReLU(inplace=True)),
            *(convolution(width, width, 3, stride), nn.ReLU(inplace=True)),
            convolution(width, 4 * width, 1),
        )
        same = channels == 4 * width
        self.shortcut = nn.Identity() if same else convolution(channels, 4 * width, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x).add_(self.shortcut(x)).relu_()


class ResNet50(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(convolution(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1))
        channels = 64
        for width, blocks, stride in (64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2):
            for block in range(blocks):
                self.append(Bottleneck(channels, width, 1 if block else stride))
                channels = 4 * width
        self.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000)])

    @staticmethod
    def example(batch: int) -> dict[str, Tensor]:
        return {"image": torch.randn(batch, 3, 224, 224)}


class Encoder(nn.Module):
    HEADS, WIDTH = 12, 384

    def __init__(self) -> None:
        super().__init__()
        width = self.WIDTH
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in "qkv")
        self.joined = nn.Linear(width, width)
        self.dense = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        heads = (x.size(0), x.size(1), self.HEADS, self.WIDTH // self.HEADS)
        q, k, v = (project(x).view(heads).transpose(1, 2) for project in self.projections)
        attended = functional.scaled_dot_product_attention(q, k, v, mask)
        x = self.norms[0](x + self.joined(attended.transpose(1, 2).reshape(x.shape)))
        return self.norms[1](x + self.dense(x))


class MiniLM(nn.Module):
    WORDS, TOKENS = 30522, 128

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(self.WORDS, Encoder.WIDTH)
        self.positions = nn.Parameter(torch.randn(self.TOKENS, Encoder.WIDTH))
        self.norm = nn.LayerNorm(Encoder.WIDTH)
        self.layers = nn.ModuleList(Encoder() for _ in range(6))

    def forward(self, tokens: Tensor, kept: Tensor) -> Tensor:
        x = self.norm(self.words(tokens) + self.positions)
        mask = (1 - kept[:, None, None, :].to(x.dtype)) * -1e4
        for layer in self.layers:
            x = layer(x, mask)
        return x

    @classmethod
    def example(cls, batch: int) -> dict[str, Tensor]:
        kept = torch.arange(cls.TOKENS) < torch.randint(cls.TOKENS // 2, cls.TOKENS, (batch, 1))
        return {"tokens": torch.randint(cls.WORDS, (batch, cls.TOKENS)), "kept": kept.long()}


NETWORKS = {"resnet50": ResNet50, "minilm": MiniLM}


def seeded(name: str) -> nn.Module:
    """Returns a network whose weights keep its values near 1, and no two of which are equal."""
    torch.manual_seed(1)
    network = NETWORKS[name]().eval().requires_grad_(False)
    for module in network.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, nonlinearity="linear")
    for weight in network.state_dict().values():
        if weight.dim() == 1:
            weight += 0.1 * torch.rand_like(weight)
    return network


def write_weights(network: nn.Module, folder: Path) -> None:
    for name, weight in network.state_dict().items():
        weight.numpy().tofile(folder / f"{name}.weight")


def write_graph(name: str, folder: Path) -> None:
    import onnx  # Only where the bundle is made.

    network, example, exported = seeded(name), NETWORKS[name].example(2), io.BytesIO()
    torch.onnx.export(
        network,
        tuple(example.values()),
        exported,
        dynamo=False,
        opset_version=17,
        do_constant_folding=False,  # which would make weights that PyTorch has no name for
        input_names=list(example),
        output_names=["result"],
        dynamic_axes={port: {0: "batch"} for port in [*example, "result"]},
    )
    model = onnx.load_from_string(exported.getvalue())
    for weight in model.graph.initializer:
        weight.ClearField("raw_data")
        weight.data_location = onnx.TensorProto.EXTERNAL
        weight.external_data.add(key="location", value=f"{weight.name}.weight")
    (folder / f"{name}.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    for each in NETWORKS:
        write_graph(each, Path(sys.argv[1]))
