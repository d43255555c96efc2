"""Train the digit model of the examples and tests, and write it beside this script.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits", by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, 1998, CC BY 4.0): 1,797 images of 8 by 8 pixels, each
from 0 (paper) to 16 (ink).

digits.ort    takes "pixels", float32 [batch, 64], and gives "probabilities", float32 [batch, 10].
held_out.txt  has a line for each digit: the digit, the pixels of its first held-out image, and the
              probabilities that ONNX Runtime gives for them.
"""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

FOLDER = Path(__file__).parent
FULL_INK = 16
SEED = 0


def to_onnx(network: MLPClassifier) -> onnx.ModelProto:
    """Return the network as a model that takes pixels as they are, unscaled."""
    weights = {
        "hidden.weight": network.coefs_[0] / FULL_INK,
        "hidden.bias": network.intercepts_[0],
        "scores.weight": network.coefs_[1],
        "scores.bias": network.intercepts_[1],
    }
    nodes = [
        helper.make_node("Gemm", ["pixels", "hidden.weight", "hidden.bias"], ["sums"], "hidden"),
        helper.make_node("Relu", ["sums"], ["features"], "relu"),
        helper.make_node(
            "Gemm", ["features", "scores.weight", "scores.bias"], ["logits"], "scores"
        ),
        helper.make_node("Softmax", ["logits"], ["probabilities"], "softmax"),
    ]
    graph = helper.make_graph(
        nodes,
        "digits",
        [helper.make_tensor_value_info("pixels", onnx.TensorProto.FLOAT, ["batch", 64])],
        [helper.make_tensor_value_info("probabilities", onnx.TensorProto.FLOAT, ["batch", 10])],
        [numpy_helper.from_array(w.astype(np.float32), name) for name, w in weights.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.checker.check_model(model, full_check=True)
    return model


def save_as_ort(model: onnx.ModelProto, path: Path) -> None:
    """Write the model as a flatbuffer, with no optimization that is for one kind of processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.save_model_format", "ORT")
    onnxruntime.InferenceSession(model.SerializeToString(), options)


def classify(path: Path, pixels: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return ONNX Runtime's probabilities for each image."""
    (probabilities,) = onnxruntime.InferenceSession(path).run(None, {"pixels": pixels})
    return np.asarray(probabilities)


def main() -> None:
    """Train, write both files, and report the accuracy of the written model."""
    images, labels = load_digits(return_X_y=True)
    train_images, test_images, train_labels, test_labels = train_test_split(
        images, labels, test_size=0.2, stratify=labels, random_state=SEED
    )
    network = MLPClassifier(hidden_layer_sizes=(32,), max_iter=1000, random_state=SEED)
    network.fit(train_images / FULL_INK, train_labels)

    path = FOLDER / "digits.ort"
    save_as_ort(to_onnx(network), path)
    probabilities = classify(path, test_images.astype(np.float32))

    _, firsts = np.unique(test_labels, return_index=True)
    rows = np.column_stack([test_labels, test_images, probabilities])[firsts]
    np.savetxt(FOLDER / "held_out.txt", rows, fmt="%.7g")

    right = np.count_nonzero(probabilities.argmax(axis=1) == test_labels)
    print(f"{path.name}: {right} of {len(test_labels)} held-out images are classified correctly")


if __name__ == "__main__":
    main()
