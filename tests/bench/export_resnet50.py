"""Writes ResNet-50, with a free batch size, to the .onnx file that the argument names.

It runs in the environment of export-requirements.txt.
"""

import sys

import timm
import torch

if __name__ == "__main__":
    torch.onnx.export(
        timm.create_model("resnet50.a1_in1k", pretrained=True).eval(),
        # PyTorch takes a size of 1 in the example for a constant.
        (torch.zeros(2, 3, 224, 224),),
        sys.argv[1],
        input_names=["image"],
        output_names=["logits"],
        dynamic_shapes=({0: torch.export.Dim("batch")},),
        external_data=False,
    )
