"""CuPy against NumPy."""

import cupy
import numpy as np
import pytest

random = np.random.default_rng(1)


def agrees(function, *inputs, error=1e-4):
    found = function(cupy, *map(cupy.asarray, inputs))
    np.testing.assert_allclose(cupy.asnumpy(found), function(np, *inputs), rtol=error, atol=error)


@pytest.mark.parametrize(("kind", "error"), [("float16", 2e-2), ("float32", 1e-4), ("float64", 1e-12), ("complex64", 1e-4)])
def test_matmul(kind, error):
    a, b = (random.standard_normal(shape).astype(kind) for shape in [(3, 70, 100), (3, 100, 45)])
    agrees(lambda xp, a, b: a @ b, a, b, error=error)
    agrees(lambda xp, a, b: a[0] @ b[0], a, b, error=error)


def test_reductions_transforms_and_solvers():
    a = random.standard_normal((32, 32))
    agrees(lambda xp, a: xp.exp(a).sum(0), a)
    agrees(lambda xp, a: xp.fft.fft(a), a)
    agrees(lambda xp, a: xp.linalg.solve(a, a[0]), a)


def test_training():
    def train(xp, x, y, first, second):
        for _ in range(3):
            hidden = xp.tanh(x @ first)
            slope = (hidden @ second - y) / len(x)
            first, second = first - 0.1 * x.T @ (slope @ second.T * (1 - hidden**2)), second - 0.1 * hidden.T @ slope
        return first @ second

    agrees(train, *(random.standard_normal(shape).astype("float32") for shape in [(64, 16), (64, 4), (16, 32), (32, 4)]))
