"""The custom operators of LiteRT and MediaPipe, and Circle's own.

LiteRT cannot run them all, so the others are held against their formulas.
"""

import numpy as np
import pytest
from flatbuffers import flexbuffers

import plait
from tflite_models import (
    RELU,
    Graph,
    Tensor,
    Writer,
    assert_close,
    check,
    constant,
    fed,
    integers,
    invoke,
    litert,
    normal,
    op,
    pack,
    run,
    table,
    write,
)


def flex(**options):
    return bytes(flexbuffers.Dumps(options))


def results_of(*results, model=write):
    feeds = [x.feed for x in Graph(*results).inputs]
    return run(plait.InferenceSession(model(*results)), feeds)


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("threshold", [0.2, 0.97, 2.0], ids=["many", "few", "none"])
@pytest.mark.parametrize(("regular", "per_box"), [(False, 1), (False, 2), (True, 1)])
@pytest.mark.parametrize("background", [0, 1])
def test_detection(quantized, threshold, regular, per_box, background):
    scores = np.random.default_rng(0).permutation(256)[: 50 * (3 + background)].reshape(1, 50, -1)
    codes = [integers(np.uint8, 1, 50, 6), scores.astype(np.uint8), integers(np.uint8, 50, 4) | 64]
    inputs = [
        make(x, scale, zero) if quantized else make((x.astype(np.float32) - zero) * scale)
        for make, x, scale, zero in zip(
            [fed, fed, constant], codes, [1 / 64, 1 / 256, 1 / 256], [128, 0, 0], strict=True
        )
    ]
    options = flex(
        max_detections=8, max_classes_per_detection=per_box, detections_per_class=4, num_classes=3,
        use_regular_nms=regular, nms_score_threshold=threshold, nms_iou_threshold=0.3,
        y_scale=10.0, x_scale=9.0, h_scale=5.0, w_scale=4,
    )  # fmt: skip
    outputs = op("TFLite_Detection_PostProcess", *inputs, out=[np.float32] * 4, custom=options)
    *expected, count = invoke(litert(write(*outputs)), [x.feed for x in inputs[:2]])
    for y in expected:  # LiteRT leaves these as it finds them.
        y[:, int(count[0]) * per_box :] = 0
    assert_close(results_of(*outputs), [*expected, count])


@pytest.mark.parametrize(
    ("padding", "kernel", "sizes"), [(1, 3, (8, 15)), (1, 4, (8, 15)), (2, 3, (9, 15))]
)
def test_transposed_conv_with_bias(padding, kernel, sizes):
    inputs = [fed(normal(1, 4, 5, 3)), normal(2, kernel, kernel, 3), normal(2)]
    out, options = Tensor(shape=(1, *sizes, 2)), np.int32([padding, 3, 2]).tobytes()
    check(op("Convolution2DTransposeBias", *inputs, out=out, custom=options))


def pool_options(padding, height, width):
    return np.int32([padding, width, height, width, height, 0, 0, 0, 0, 0]).tobytes()


def test_unpooling_puts_each_maximum_back():
    x, options = fed(normal(1, 6, 6, 3)), pool_options(2, 2, 3)
    out = [Tensor(shape=(1, 3, 2, 3)) for _ in range(2)]
    pooled, places = op("MaxPoolingWithArgmax2D", x, out=out, custom=options)
    (y,) = results_of(
        op("MaxUnpooling2D", pooled, places, out=Tensor(shape=x.shape), custom=options)
    )
    tiles = x.feed.reshape(3, 2, 2, 3, 3)
    assert_close([y], [(tiles * (tiles == tiles.max((1, 3), keepdims=True))).reshape(x.shape)])


def test_the_places_of_maxima_count_the_padding():
    x = fed(normal(2, 4, 7, 2))
    outputs = op("MaxPoolingWithArgmax2D", x, out=[np.float32] * 2, custom=pool_options(1, 3, 4))
    padded = np.pad(x.feed, [(0, 0), (1, 1), (0, 1), (0, 0)], constant_values=-np.inf)
    tiles = padded.reshape(2, 2, 3, 2, 4, 2).transpose(0, 1, 3, 5, 2, 4).reshape(2, 2, 2, 2, 12)
    assert_close(results_of(*outputs), [tiles.max(-1), np.float32(tiles.argmax(-1) + 0.1)])


def test_a_region_is_framed_sampled_and_transformed_back():
    image, landmarks, inner = normal(1, 9, 8, 2), 4 + 2 * normal(1, 6, 3), normal(1, 5, 3)
    sizes = {"output_height": 4, "output_width": 6}
    options = flex(
        subset_idxs=[0, 2, 5], left_rotation_idx=1, right_rotation_idx=3,
        target_rotation_radians=0.4, scale_x=2.5, scale_y=3.0, **sizes,
    )  # fmt: skip
    matrix = op("Landmarks2TransformMatrix", fed(landmarks), custom=options)
    region = op("TransformTensorBilinear", fed(image), matrix, custom=flex(**sizes))
    moved = op("TransformLandmarks", fed(inner), matrix, custom=b"")

    points = landmarks[0, :, 0] + 1j * landmarks[0, :, 1]
    turn = np.exp(1j * (np.angle(points[3] - points[1]) - 0.4))
    upright = points[[0, 2, 5]] / turn

    def to_image(x, y):
        def along(coordinates, scale, share):
            return coordinates.min() + np.ptp(coordinates) * (0.5 + scale * (share - 0.5))

        return (along(upright.real, 2.5, x / 6) + 1j * along(upright.imag, 3.0, y / 4)) * turn

    at = to_image(np.arange(6) + 0.5, np.arange(4)[:, None] + 0.5)[..., None] - (0.5 + 0.5j)
    weights = [np.maximum(0, 1 - abs(c - np.arange(n))) for c, n in [(at.imag, 9), (at.real, 8)]]
    inside = (at.real >= 0) & (at.real <= 7) & (at.imag >= 0) & (at.imag <= 8)
    assert 0 < inside.mean() < 1
    sampled = np.einsum("yxi,yxj,nijc->nyxc", *weights, image) * inside
    back = to_image(inner[..., 0], inner[..., 1])
    expected = [sampled, np.stack([back.real, back.imag, inner[..., 2]], -1)]
    assert_close(results_of(region, moved), list(map(np.float32, expected)))


def test_a_caller_may_define_a_custom_operator():
    options = flex(factor=2.5, offsets=[1, -300], mode="wide")
    y = op("Stretch", fed([1.0, 2.0]), out=Tensor(shape=(2,)), custom=options)
    settings = plait.SessionOptions()

    def stretch(x, *, factor, offsets, mode):
        return np.float32(x * factor + offsets + len(mode))

    kinds = {"factor": float, "offsets": list[int], "mode": str}
    settings.register_custom_op(
        "tflite", "Stretch", stretch, attributes=kinds, output_types=[np.float32]
    )
    session = plait.InferenceSession(write(op("RELU6", y)), settings)
    assert run(session, [np.float32([0.25, 120])])[0].tolist() == [5.625, 4]


def in_circle(y, kind, **fields):
    """Circle's tables of options have the slots and types of these of LiteRT's."""

    def model(*results):
        writer = Writer(Graph(*results))
        writer.model.version = 0
        writer.model.subgraphs[0].operators[0].builtinOptions = table(kind, **fields)
        return pack(writer.model, b"CIR0")

    return results_of(y, model=model)


@pytest.mark.parametrize(
    ("shape", "axes", "channels"), [((2, 4, 5, 3), (1, 2), (3,)), ((2, 3, 7), (2,), (3, 1))]
)
def test_instance_norm(shape, axes, channels):
    x, gamma, beta = normal(*shape), normal(3), normal(1)
    y = op("INSTANCE_NORM", fed(x), gamma, beta)
    scaled = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.25)
    # The lowest byte of the second number is the activation.
    results = in_circle(
        y, "LocalResponseNormalizationOptions", radius=0x3E800000, bias=RELU * 2.0**-149
    )
    assert_close(results, [np.maximum(scaled * gamma.reshape(channels) + beta, 0)])


def test_rms_norm():
    x, gamma = normal(2, 3, 8), normal(8)
    expected = gamma * x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.25)
    assert_close(in_circle(op("RMS_NORM", fed(x), gamma), "SoftmaxOptions", beta=0.25), [expected])


def test_rope():
    x, sin, cos = normal(1, 2, 3, 8), normal(1, 1, 3, 8), normal(1, 1, 3, 8, seed=1)
    expected = x * cos + np.concatenate([-x[..., 4:], x[..., :4]], -1) * sin
    assert_close(in_circle(op("ROPE", fed(x), sin, cos), "OneHotOptions", axis=0), [expected])


@pytest.mark.parametrize("sequences", [False, True])
def test_gru(sequences):
    x, w, r, bias, states = (
        normal(5, 2, 3),
        normal(12, 3),
        normal(12, 4),
        normal(12),
        [normal(2, 4)],
    )
    y = op("GRU", fed(x), w, None, r, bias, states[0])
    for step in x:
        of_x, of_state = np.split(step @ w.T, 3, 1), np.split(states[-1] @ r.T + bias, 3, 1)
        update, reset = (1 / (1 + np.exp(-of_x[gate] - of_state[gate])) for gate in (0, 1))
        states.append(update * states[-1] + (1 - update) * np.tanh(of_x[2] + reset * of_state[2]))
    results = in_circle(y, "RNNOptions", asymmetricQuantizeInputs=sequences)
    assert_close(results, [np.stack(states[1:] if sequences else states[-1:])])
