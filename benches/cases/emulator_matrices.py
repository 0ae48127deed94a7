"""Matrix products on the emulated GPUs with two cores, beside OpenBLAS on one core of the host."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from world import LAB, Figure, World

SOURCE = Path(__file__).parents[2]
SLOWDOWN_AT_MOST = 12
ROUNDS = 3
OPENBLAS = "/usr/lib/x86_64-linux-gnu/openblas-pthread"
# The test's kernel, on 1024-cubed floats.
TRITON = """
import time
from test_triton import Tensor, hip, matmul, np, tl
a, b, c = (Tensor(np.ones((1024, 1024), np.float32), tl.float32) for _ in range(3))
times = []
for _ in range(3):
    start = time.monotonic()
    matmul[(16, 16)](a, b, c, 1024, 1024, 1024, 64, "ieee")
    hip.hipDeviceSynchronize()
    times.append(time.monotonic() - start)
assert (c.read() == 1024).all()
print(1000 * min(times))
"""


def inside(world: World, root: str, script: str) -> str:
    """Runs a script on two cores, in a root of the lab. It has no variable that would choose OpenBLAS's kernels."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    enter = [str(SOURCE / "tests/lab/enter"), str(LAB / root), "--bind", str(world.root.parent), "--"]
    return world.bash(shlex.join(["taskset", "--cpu-list", cores, *enter, "bash", "-ec", script]))


def best_milliseconds(world: World, root: str, target: str, command: str) -> list[float]:
    """Each of the times that the command prints."""
    script = f"OPENBLAS_NUM_THREADS=1 rocmenv exec system --emulate={target} -- {command}"
    rounds = [map(float, inside(world, root, script).split()) for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds)]


def measure(world: World) -> Iterator[Figure]:
    subprocess.run([SOURCE / "tests/lab/setup", "long-libraries", "triton"], check=True)
    world.write("gemm.cpp", Path(__file__).with_suffix(".cpp").read_text())
    libraries = f"-L{OPENBLAS} -Wl,-rpath,{OPENBLAS} -lopenblas -lrocblas -lamdhip64"
    inside(world, "libraries", f"g++ -O2 -D__HIP_PLATFORM_AMD__ gemm.cpp -o gemm {libraries}")
    for target in ["gfx90a", "gfx942"]:
        for letter in "sd":
            device, host = best_milliseconds(world, "libraries", target, f"./gemm {letter}")
            yield Figure(f"{letter}gemm, OpenBLAS", host, "ms")
            yield Figure(f"{letter}gemm, rocBLAS on {target}", device, "ms")
            yield Figure(f"{letter}gemm, {target} / OpenBLAS", device / host, "x", at_most=SLOWDOWN_AT_MOST)
    world.write("test_triton.py", (SOURCE / "tests/suite/emulation/programs/test_triton.py").read_text())
    world.write("product.py", TRITON)
    (triton,) = best_milliseconds(world, "triton", "gfx942", "/venv/bin/python product.py")
    yield Figure("Triton's matmul of floats on gfx942", triton, "ms")
