"""Triton's matmul and attention, against NumPy. With no PyTorch here, a few lines stand in for its tensors."""

import ctypes

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.amd import driver

hip = ctypes.CDLL("libamdhip64.so")
random = np.random.default_rng(1)


class Driver(driver.HIPDriver):
    def __init__(self):
        self.utils, self.launcher_cls = driver.HIPUtils(), driver.HIPLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0


triton.runtime.driver.set_active(Driver())
IS_GFX942 = triton.runtime.driver.active.get_current_target().arch == "gfx942"


class Tensor:
    def __init__(self, values, dtype):
        self.values, self.dtype, self.pointer = values, dtype, ctypes.c_void_p()
        self.size = ctypes.c_size_t(values.nbytes)
        assert hip.hipMalloc(ctypes.byref(self.pointer), self.size) == 0
        assert hip.hipMemcpyHtoD(self.pointer, ctypes.c_void_p(values.ctypes.data), self.size) == 0

    def data_ptr(self):
        return self.pointer.value

    def read(self):
        assert hip.hipMemcpyDtoH(ctypes.c_void_p(self.values.ctypes.data), self.pointer, self.size) == 0
        return self.values


@triton.jit
def matmul(a, b, c, m, n, k, BLOCK: tl.constexpr, PRECISION: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), c.dtype.element_ty)
    for start in range(0, k, BLOCK):
        inner = start + tl.arange(0, BLOCK)
        x = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0.0)
        y = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(x, y, total, input_precision=PRECISION, out_dtype=c.dtype.element_ty)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


SINGLE = (np.float32, tl.float32)
TYPES = {
    "f16": (np.float16, tl.float16, *SINGLE),
    "bf16": (ml_dtypes.bfloat16, tl.bfloat16, *SINGLE),
    "f32": (*SINGLE, *SINGLE),
    "f64": (np.float64, tl.float64, np.float64, tl.float64),
    "i8": (np.int8, tl.int8, np.int32, tl.int32),
}
if IS_GFX942:
    TYPES["tf32"] = TYPES["f32"]
    TYPES["fp8"] = (ml_dtypes.float8_e4m3fnuz, tl.float8e4b8, *SINGLE)
    TYPES["bf8"] = (ml_dtypes.float8_e5m2fnuz, tl.float8e5b16, *SINGLE)


@pytest.mark.parametrize("name", TYPES)
def test_matmul(name):
    given, given_there, made, made_there = TYPES[name]
    m, n, k, block = 70, 45, 100, 32
    scale = 30 if name == "i8" else 1
    a, b = ((scale * random.standard_normal(shape)).astype(given) for shape in [(m, k), (k, n)])
    c = Tensor(np.zeros((m, n), made), made_there)
    grid = (triton.cdiv(m, block), triton.cdiv(n, block))
    precision = "tf32" if name == "tf32" else "ieee"
    kernel = matmul[grid](Tensor(a, given_there), Tensor(b, given_there), c, m, n, k, block, precision)
    assert "v_mfma" in kernel.asm["amdgcn"]
    error = {"f64": 1e-12, "i8": 0, "tf32": 0.1}.get(name, 1e-4)
    np.testing.assert_allclose(c.read(), a.astype(np.float64) @ b.astype(np.float64), rtol=0, atol=error)


@triton.jit
def attention(q, k, v, out, LENGTH: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    across = tl.arange(0, WIDTH)[None, :]
    query = tl.load(q + rows[:, None] * WIDTH + across)
    highest = tl.full((BLOCK,), -float("inf"), tl.float32)
    weight = tl.zeros((BLOCK,), tl.float32)
    total = tl.zeros((BLOCK, WIDTH), tl.float32)
    for start in range(0, LENGTH, BLOCK):
        others = start + tl.arange(0, BLOCK)
        scores = tl.dot(query, tl.trans(tl.load(k + others[:, None] * WIDTH + across))) * WIDTH**-0.5
        scores = tl.where(rows[:, None] >= others[None, :], scores, -float("inf"))
        higher = tl.maximum(highest, tl.max(scores, 1))
        shares, fading = tl.exp(scores - higher[:, None]), tl.exp(highest - higher)
        weight = weight * fading + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), tl.load(v + others[:, None] * WIDTH + across), total * fading[:, None])
        highest = higher
    tl.store(out + rows[:, None] * WIDTH + across, total / weight[:, None])


def test_causal_attention():
    length, width, block = 128, 32, 32
    q, k, v = (random.standard_normal((length, width)).astype(np.float16) for _ in range(3))
    out = Tensor(np.zeros((length, width), np.float32), tl.float32)
    attention[(length // block,)](*(Tensor(x, tl.float16) for x in (q, k, v)), out, length, width, block)
    shares = np.tril(np.exp(q.astype(np.float64) @ k.astype(np.float64).T * width**-0.5))
    np.testing.assert_allclose(out.read(), shares / shares.sum(1, keepdims=True) @ v.astype(np.float64), atol=2e-3)
