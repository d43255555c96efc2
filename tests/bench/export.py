"""Exports a model: `export.py NAME FILE.onnx`. Trained weights come from Hugging Face.

It runs in the environment of export-requirements.txt. Users' files come from both of PyTorch's
exporters, so these do too.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import timm
import torch
import transformers
from torchvision import models
from torchvision.models.detection import mask_rcnn

Sizes = Sequence[int | str]
"""A shape, with a name for each size that is free."""

# PyTorch takes a size of 1 in the example for a constant, and sizes that are equal for the same.
_EXAMPLE = {"batch": 2, "sequence": 5, "source": 7, "past": 3, "total": 8}
_EXAMPLE |= {"height": 320, "width": 416}


@dataclass(frozen=True)
class Recipe:
    """What to export: `forward` takes the model and the inputs in order, and gives the outputs."""

    model: Any
    inputs: dict[str, Sizes]
    outputs: Sequence[str]
    forward: Callable[..., Any]
    dynamo: bool

    def export(self, target: str) -> None:
        recipe = self

        class Module(torch.nn.Module):  # type: ignore[misc]
            def __init__(self) -> None:
                super().__init__()
                self.model = recipe.model

            def forward(self, *inputs: Any) -> Any:
                return recipe.forward(self.model, *inputs)

        free = {
            name: {axis: size for axis, size in enumerate(sizes) if isinstance(size, str)}
            for name, sizes in self.inputs.items()
        }
        options: dict[str, Any] = {"dynamic_axes": free, "opset_version": 17}
        if self.dynamo:
            options = {"dynamic_shapes": (tuple(free.values()),)}
        torch.onnx.export(
            Module().eval(),
            tuple(_example(name, sizes) for name, sizes in self.inputs.items()),
            target,
            input_names=list(self.inputs),
            output_names=list(self.outputs),
            dynamo=self.dynamo,
            external_data=False,
            **options,
        )


def _example(name: str, sizes: Sizes) -> Any:
    shape = [_EXAMPLE[size] if isinstance(size, str) else size for size in sizes]
    if not name.endswith(("_ids", "_mask")):
        return torch.randn(shape)
    values = torch.ones(shape, dtype=torch.int64)
    values[-1, -1] = 0  # Models leave out a mask of only ones.
    return values


def _resnet(name: str) -> Recipe:
    return Recipe(
        timm.create_model(name, pretrained=True),
        {"image": ["batch", 3, 224, 224]},
        ["logits"],
        lambda model, image: model(image),
        dynamo=True,
    )


def _distilbert() -> Recipe:
    return Recipe(
        transformers.AutoModelForSequenceClassification.from_pretrained(
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
        ),
        {"input_ids": ["batch", "sequence"], "attention_mask": ["batch", "sequence"]},
        ["logits"],
        lambda model, ids, mask: model(ids, mask).logits,
        dynamo=False,
    )


def _vit() -> Recipe:
    return Recipe(
        transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224"),
        {"image": ["batch", 3, 224, 224]},
        ["logits"],
        lambda model, image: model(image).logits,
        dynamo=True,
    )


def _detr() -> Recipe:
    return Recipe(
        transformers.AutoModelForObjectDetection.from_pretrained("facebook/detr-resnet-50"),
        {"image": ["batch", 3, "height", "width"]},
        ["logits", "boxes"],
        lambda model, image: model(image)[:2],
        dynamo=False,
    )


def _whisper() -> Any:
    return transformers.AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny")


def _whisper_encoder() -> Recipe:
    return Recipe(
        _whisper().get_encoder(),
        {"features": ["batch", 80, 3000]},
        ["encoded"],
        lambda model, features: model(features).last_hidden_state,
        dynamo=True,
    )


def _whisper_decoder() -> Recipe:
    return Recipe(
        _whisper(),
        {"input_ids": ["batch", "sequence"], "encoded": ["batch", "source", 384]},
        ["logits"],
        lambda model, ids, encoded: (
            model(decoder_input_ids=ids, encoder_outputs=(encoded,), use_cache=False).logits
        ),
        dynamo=True,
    )


def _t5() -> Any:
    return transformers.AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")


def _t5_encoder() -> Recipe:
    return Recipe(
        _t5().get_encoder(),
        {"input_ids": ["batch", "source"], "attention_mask": ["batch", "source"]},
        ["encoded"],
        lambda model, ids, mask: model(ids, mask).last_hidden_state,
        dynamo=False,
    )


def _t5_decoder() -> Recipe:
    def forward(model: Any, ids: Any, encoded: Any, mask: Any) -> Any:
        return model(
            decoder_input_ids=ids, encoder_outputs=(encoded,), attention_mask=mask, use_cache=False
        ).logits

    inputs: dict[str, Sizes] = {
        "input_ids": ["batch", "sequence"],
        "encoded": ["batch", "source", 512],
        "attention_mask": ["batch", "source"],
    }
    return Recipe(_t5(), inputs, ["logits"], forward, dynamo=True)


def _distilgpt2() -> Recipe:
    def forward(model: Any, ids: Any, mask: Any, *past: Any) -> Any:
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = model(ids, attention_mask=mask, past_key_values=cache, use_cache=True).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    parts = [f"{layer}.{part}" for layer in range(6) for part in ("key", "value")]
    inputs: dict[str, Sizes] = {
        "input_ids": ["batch", "sequence"],
        "attention_mask": ["batch", "total"],
        **{f"past.{part}": ["batch", 12, "past", 64] for part in parts},
    }
    return Recipe(
        transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"),
        inputs,
        ["logits", *(f"present.{part}" for part in parts)],
        forward,
        dynamo=False,
    )


def _wav2vec2_features() -> Recipe:
    model = transformers.AutoModel.from_pretrained("facebook/wav2vec2-base-960h").feature_extractor
    return Recipe(model, {"audio": [1, 16000]}, ["features"], _call, dynamo=False)


def _untrained(model: Any, shape: Sequence[int] = (1, 3, 224, 224)) -> Recipe:
    """Makes the initial weights behave as trained ones: none is constant, and no value fades."""
    for parameter in model.parameters():
        if parameter.ndim == 1:
            parameter += 0.1 * torch.randn_like(parameter)
    torch.optim.swa_utils.update_bn([torch.randn(8, *shape[1:])], model)
    return Recipe(model, {"input": shape}, ["output"], _call, dynamo=False)


def _call(model: Any, x: Any) -> Any:
    return model(x)


def _mlp() -> Recipe:
    linear, relu = torch.nn.Linear, torch.nn.ReLU()
    layers = torch.nn.Sequential(linear(32, 64), relu, linear(64, 64), relu, linear(64, 4))
    return _untrained(layers, (1, 32))


def _mask_head() -> Recipe:
    heads = mask_rcnn.MaskRCNNHeads(256, [256] * 4, dilation=1)
    layers = torch.nn.Sequential(heads, mask_rcnn.MaskRCNNPredictor(256, 256, 91))
    return _untrained(layers, (1, 256, 14, 14))


_RECIPES: dict[str, Callable[[], Recipe]] = {
    "resnet18": lambda: _resnet("resnet18.a1_in1k"),
    "resnet50": lambda: _resnet("resnet50.a1_in1k"),
    "distilbert": _distilbert,
    "vit": _vit,
    "detr": _detr,
    "whisper-encoder": _whisper_encoder,
    "whisper-decoder": _whisper_decoder,
    "t5-encoder": _t5_encoder,
    "t5-decoder": _t5_decoder,
    "distilgpt2": _distilgpt2,
    "wav2vec2-features": _wav2vec2_features,
    "mlp": _mlp,
    "mobilenetv2": lambda: _untrained(models.mobilenet_v2()),
    "efficientnet-b0": lambda: _untrained(timm.create_model("efficientnet_b0")),
    "regnety-800mf": lambda: _untrained(timm.create_model("regnety_008")),
    "resnext50": lambda: _untrained(models.resnext50_32x4d()),
    "convnext-tiny": lambda: _untrained(models.convnext_tiny(layer_scale=0.1)),
    "densenet121": lambda: _untrained(models.densenet121()),
    "shufflenetv2": lambda: _untrained(models.shufflenet_v2_x1_0()),
    "squeezenet": lambda: _untrained(models.squeezenet1_1()),
    "googlenet": lambda: _untrained(models.googlenet(aux_logits=False, init_weights=True)),
    "swin-tiny": lambda: _untrained(models.swin_t()),
    "lraspp": lambda: _untrained(
        models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    ),
    "mask-head": _mask_head,
}

if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        _RECIPES[sys.argv[1]]().export(sys.argv[2])
