"""JAX on the GPU against JAX on the CPU."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

random = np.random.default_rng(1)


def agrees(function, *inputs, error=1e-4):
    gpu, cpu = (jax.tree.leaves(jax.jit(function)(*jax.device_put(inputs, jax.devices(it)[0]))) for it in ["gpu", "cpu"])
    for found, expected in zip(gpu, cpu, strict=True):
        assert found.device.platform == "gpu"
        np.testing.assert_allclose(np.float32(found), np.float32(expected), rtol=error, atol=error)


def normal(*shapes, kind="float32"):
    return [random.standard_normal(shape).astype(kind) for shape in shapes]


def test_the_gpu_is_the_default():
    assert jax.default_backend() == "gpu"


@pytest.mark.parametrize(("kind", "error"), [(jnp.float32, 1e-4), (jnp.float16, 2e-3), (jnp.bfloat16, 2e-2)])
def test_matmul(kind, error):
    agrees(lambda a, b: jnp.matmul(a, b, precision="highest"), *normal((70, 100), (100, 45), kind=kind), error=error)


def test_a_training_step_of_an_attention_layer():
    def loss(weights, x, y):
        q, k, v = (x @ weight / 4 for weight in weights[:3])
        mixed = jax.nn.softmax(q @ k.swapaxes(1, 2) / 4) @ v
        return jnp.mean((jax.nn.gelu(x + mixed) @ weights[3] - y) ** 2)

    def step(weights, x, y):
        value, slopes = jax.value_and_grad(loss)(weights, x, y)
        return value, slopes, [weight - 0.1 * slope for weight, slope in zip(weights, slopes, strict=True)]

    with jax.default_matmul_precision("highest"):
        agrees(step, normal(*[(16, 16)] * 4), *normal((2, 24, 16), (2, 24, 16)))
