"""Normalizations, recurrent layers, attention and Fourier transforms."""

import numpy as np

from .draw import generates
from .judge import expected


@generates("BatchNormalization", since=14)
@generates("InstanceNormalization")
def by_channel(d):
    shape = d.shape(3, empty=False)
    count = len(d.schema.inputs) - 1
    parameters = [d.tensor(shape[1:2], low=1) for _ in range(count)]
    return d.node(d.tensor(shape), *parameters, epsilon=d.maybe(0.5))


@generates("LayerNormalization RMSNormalization")
def by_row(d):
    shape = d.shape(1, empty=False)
    axis = d.axis(len(shape))
    scale, bias = (d.tensor(d.pick(shape[axis:], d.within(shape[axis:]))) for _ in range(2))
    outputs = d.between(1, d.schema.max_output)
    return d.node(d.tensor(shape), scale, B=d.maybe(bias), axis=axis, epsilon=0.5, outputs=outputs)


@generates("GroupNormalization", since=21)
def by_group(d):
    groups, shape = d.between(1, 3), d.shape(3, empty=False)
    shape[1] *= groups
    scale, bias = d.tensor(shape[1:2]), d.tensor(shape[1:2])
    return d.node(d.tensor(shape), scale, bias, num_groups=groups, epsilon=0.5)


@generates("LpNormalization")
def lp_normalization(d):
    shape, p = d.shape(1), d.pick(None, 1, 2)
    x = d.tensor(shape, low=0 if p == 1 else -4)  # The reference takes no absolute values.
    return d.node(x, axis=d.maybe(d.axis(len(shape))), p=p)


@generates("MeanVarianceNormalization")
def mean_variance(d):
    shape = d.several(4, 2, 4)
    d.type(among="float")  # The epsilon in the standard's function is always a float32.
    return d.node(d.tensor(shape), axes=d.rng.sample(range(4), 3))


@generates("LRN")
def lrn(d):
    channels = d.between(1, 6)  # The reference takes the batch size for their number.
    x = d.tensor([channels, channels, *d.several(2, 1, 3)])
    return d.node(x, size=d.between(1, 5), alpha=d.maybe(0.5), beta=d.maybe(0.5), bias=d.maybe(2.0))


@generates("RNN GRU LSTM")
def recurrent(d):
    # The reference squeezes sizes of 1 away, and has only the default activations and full lengths.
    # It goes only forwards with time first, so the other ways are made of that.
    steps, (batch, width, hidden) = d.between(1, 3), d.several(3, 2, 3)
    rows = hidden * {"RNN": 1, "GRU": 3, "LSTM": 4}[d.op]
    direction = d.pick("forward", "reverse", "bidirectional")
    ways = {"forward": [1], "reverse": [-1], "bidirectional": [1, -1]}[direction]
    shapes = {"W": [rows, width], "R": [rows, hidden], "B": [2 * rows], "P": [3 * hidden]}
    shapes.update(initial_h=[batch, hidden], initial_c=[batch, hidden])
    given = [name for name in shapes if name in "WR" or d.maybe(True)]
    inputs = {name: d.tensor([len(ways), *shapes[name]], low=-1, high=1) for name in given}
    resets = d.flag() if d.has("linear_before_reset") else None
    options = {"hidden_size": hidden, "linear_before_reset": resets, "outputs": 2}
    x, ys, lasts = d.tensor([steps, batch, width], low=-1, high=1), [], []
    for i, way in enumerate(ways):
        own = {name: both[i : i + 1] for name, both in inputs.items()}
        y, last = expected(d.newest(x[::way], **own, **options))
        ys.append(y[::way])
        lasts.append(last)
    want = [np.concatenate(ys, 1), np.concatenate(lasts)]
    if d.has("layout") and d.flag():
        inputs.update({name: v.swapaxes(0, 1) for name, v in inputs.items() if "initial" in name})
        x, want = x.swapaxes(0, 1), [np.moveaxis(want[0], 2, 0), want[1].swapaxes(0, 1)]
        options["layout"] = 1
    return d.node(x, **inputs, **options, direction=direction, output_sequence=1, want=want)


@generates("Einsum")
def einsum(d):
    sizes = dict(zip("ijkl", d.shape(4, 4), strict=True))
    terms = ["".join(d.rng.choices("ijkl", k=d.between(0, 3))) for _ in range(d.between(1, 3))]
    batch = d.pick(None, d.shape(0, 2))
    used, dots = sorted({*"".join(terms)}), "" if batch is None else "..."
    result = "->" + dots + "".join(d.rng.sample(used, d.between(0, len(used))))
    equation = ",".join(dots + term for term in terms) + d.pick("", result, result)
    operands = [d.tensor([*(batch or []), *map(sizes.get, term)], low=-1, high=1) for term in terms]
    return d.node(*operands, equation=equation or "->")


@generates("Attention")
def attention(d):
    batch, queries, keys, width, groups, per_group = d.several(6, 1, 3)
    heads, past = groups * per_group, d.pick(0, 0, 2)
    q, k, v = (
        d.tensor([batch, count, length, width], low=-1, high=1)
        for count, length in ((heads, queries), (groups, keys), (groups, keys))
    )
    mask = d.maybe(d.tensor([*d.within([batch, heads]), queries, past + keys]))
    cache = [d.tensor([batch, groups, past, width]) for _ in range(past)]
    options = {"scale": d.maybe(0.5), "softcap": d.pick(None, 2.0), "is_causal": d.flag()}
    return d.node(q, k, v, mask, *cache, outputs=1 + past, **options)


@generates("RotaryEmbedding")
def rotary(d):
    batch, heads, length, half = d.several(4, 1, 3)
    rotated = d.between(1, half)
    positions = d.maybe(d.tensor([batch, length], "M", 0, 4))
    table = [batch, length, rotated] if positions is None else [5, rotated]
    x = d.tensor(d.pick([batch, heads, length, 2 * half], [batch, length, heads * 2 * half]))
    options = {"num_heads": heads, "interleaved": d.flag(), "rotary_embedding_dim": 2 * rotated}
    return d.node(x, d.tensor(table), d.tensor(table), positions, **options)


@generates("DFT")
def dft(d):
    shape, parts = d.shape(2, 3, empty=False), d.between(1, 2)
    axis, inverse = d.between(1, len(shape) - 1), d.flag()
    onesided = d.flag() if parts == 1 and not inverse else None
    x, length = d.tensor([*shape, parts]), d.maybe(d.between(1, 12))
    return d.node(x, length, axis=axis, inverse=inverse, onesided=onesided)


@generates("STFT")
def stft(d):
    length, step = d.between(2, 6), d.between(1, 3)
    signal, window = d.tensor([2, d.between(6, 12), 1]), d.maybe(d.tensor([length]))
    return d.node(signal, step, window, length, onesided=d.flag())


@generates("HannWindow HammingWindow BlackmanWindow")
def window_function(d):
    output = d.maybe(d.code("T2", "float16 float double"))
    return d.node(d.between(2, 9), periodic=d.flag(), output_datatype=output)
