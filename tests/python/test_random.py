"""The random operators: their distributions, and when they draw anew."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tiny_models import opened, parsed

COUNT = 100_000
LOGITS = np.log([[1, 3, 4]], dtype=np.float32)


def drawing(formula, dtype="float", **settings):
    """Opens a formula in which all is constant, so that an optimizer may be tempted to fold it."""
    text = f"""g () => ({dtype}[] y) {{
        count = Constant <value_ints = [{COUNT}]> ()
        quarters = ConstantOfShape <value = float[1] {{0.25}}> (count)
        quarter = Constant <value_float = 0.25> ()
        yes = Constant <value = bool {{1}}> ()
        logits = Constant <value = float[1, 3] {{{", ".join(map(str, LOGITS[0]))}}}> ()
        y = {formula}
    }}"""
    session = opened(parsed(text), **settings)
    return lambda: session.run(None, {})[0]


# Each formula has room for a seed, and comes with its type, its mean and its variance.
FORMULAS = [
    (f"RandomNormal <shape = [{COUNT}], mean = 2.0, scale = 3.0 %s> ()", "float", 2, 9),
    (f"RandomUniform <shape = [{COUNT}], low = -1.0, high = 5.0 %s> ()", "float", 2, 3),
    ("RandomNormalLike <dtype = 11 %s> (quarters)", "double", 0, 1),
    ("RandomUniformLike <dtype = 10 %s> (quarters)", "float16", 1 / 2, 1 / 12),
    ("Bernoulli <dtype = 7 %s> (quarters)", "int64", 1 / 4, 3 / 16),
    (f"Multinomial <sample_size = {COUNT} %s> (logits)", "int32", 11 / 8, 31 / 64),
]
each_formula = pytest.mark.parametrize(
    ("formula", "dtype", "mean", "variance"), FORMULAS, ids=[f[0].split()[0] for f in FORMULAS]
)


@each_formula
def test_draws_have_their_moments_and_are_new_in_each_run(formula, dtype, mean, variance):
    draw = drawing(formula % ", seed = 1.0", dtype)
    first, second = draw().ravel().astype(float), draw().ravel().astype(float)
    assert first.mean() == pytest.approx(mean, abs=5 * (variance / COUNT) ** 0.5)
    assert first.var() == pytest.approx(variance, rel=0.03)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02


@each_formula
def test_only_a_seed_repeats_the_runs_on_any_threads(formula, dtype, mean, variance):
    def runs(seed, threads):
        draw = drawing(formula % seed, dtype, intra_op_num_threads=threads)
        return np.stack([draw(), draw()])

    assert np.array_equal(runs(", seed = 1.0", 1), runs(", seed = 1.0", 3))
    assert not np.array_equal(runs(", seed = 1.0", 1), runs(", seed = 1.5", 1))
    assert not np.array_equal(runs("", 1), runs("", 1))


def test_a_uniform_draw_is_never_rounded_up_to_its_limit():
    assert drawing("RandomUniformLike <dtype = 10> (quarters)", "float16")().max() < 1


def test_dropout_in_training_drops_its_ratio_and_scales_the_rest():
    draw = drawing("Dropout <seed = 7> (quarters, quarter, yes)")
    y = draw()
    assert set(y) == {0, np.float32(1 / 3)}
    assert (y == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert not np.array_equal(y, draw())


@pytest.mark.parametrize("seed", ["", ", seed = 1.0"])
def test_twin_nodes_each_have_their_own_sequence(seed):
    twin = f"RandomNormal <shape = [4] {seed}> ()"
    session = opened(parsed(f"g () => (float[] y) {{ a = {twin}  b = {twin}  y = Sub(a, b) }}"))
    for _ in range(2):
        assert session.run(None, {})[0].any() == (not seed)


def test_a_size_that_is_drawn_is_new_in_each_run():
    text = """g () => (float[] y) {
        drawn = RandomUniform <shape = [1], high = 1000.0, seed = 1.0> ()
        size = Cast <to = 7> (drawn)
        y = ConstantOfShape(size)
    }"""
    session = opened(parsed(text))
    assert len({session.run(None, {})[0].size for _ in range(5)}) > 1


def test_each_iteration_of_a_loop_draws_anew():
    text = """g (int64 n) => (float[] y) {
        y = Loop(n, "") <body = b (int64 i, bool go) => (bool on, float[] drawn) {
            on = Identity(go)
            drawn = RandomUniform <shape = [1], seed = 1.0> ()
        }>
    }"""
    assert np.unique(opened(parsed(text)).run(None, {"n": np.array(20)})[0]).size == 20


def test_concurrent_runs_share_out_one_sequence():
    formula = "RandomNormal <shape = [1000], seed = 1.0> ()"
    alone, shared = drawing(formula), drawing(formula)
    with ThreadPoolExecutor(4) as pool:
        got = set(pool.map(lambda _: shared().tobytes(), range(64)))
    assert got == {alone().tobytes() for _ in range(64)}
