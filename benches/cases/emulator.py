"""Two kernels on the emulated GPU, beside the same loops on one core of the host. With checks, beside Oclgrind."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from world import Figure, World

SLOWDOWNS_AT_MOST = {"triad": 50, "product": 15}
ROUNDS = 15
# A whole launch takes Oclgrind minutes and gigabytes. All blocks do the same work, so it runs one in this many.
SAMPLE = 16
OPENCL = """
kernel void triad(global int *a, global const int *b, global const int *c, int scale) {
  int i = get_global_id(0);
  a[i] = b[i] + scale * c[i];
}
kernel void product(global int *a, global const int *b, global const int *c, int side) {
  int i = get_global_id(0), row = i / side, column = i % side, sum = 0;
  for (int k = 0; k < side; k++) sum += b[row * side + k] * c[k * side + column];
  a[i] = sum;
}
"""
# As in emulator.hip: the number of threads, and the last argument.
LAUNCHES = {"triad": (4 << 20, 3), "product": (256 * 256, 256)}


def milliseconds(world: World, kernel: str, cores: list[int], options: str = "") -> tuple[float, float]:
    """On the device, and on the host."""
    pinned = f"taskset --cpu-list {','.join(map(str, cores))}"
    device, host = world.bash(f"{pinned} rocmenv exec system --emulate {options} -- ./kernels {kernel}").split()
    return float(device), float(host)


def under_oclgrind(world: World, kernel: str, cores: list[int]) -> float:
    """The milliseconds of one launch with its checks on, less those of a launch of one block."""
    count, parameter = LAUNCHES[kernel]
    world.write("kernels.cl", OPENCL)
    # Setting up buffers that the sample does not reach would take longer than the launch.
    size = 4 * max(count // SAMPLE, parameter**2)
    buffers = f"<size={size} int fill=0>\n" + 2 * f"<size={size} int fill=3>\n"
    times = []
    for threads in [256, count // SAMPLE]:
        world.write("launch.sim", f"kernels.cl\n{kernel}\n{threads} 1 1\n256 1 1\n{buffers}<size=4 int> {parameter}\n")
        start = time.monotonic()
        pinned = f"taskset --cpu-list {','.join(map(str, cores))}"
        world.bash(f"{pinned} oclgrind-kernel --data-races --uninitialized --num-threads {len(cores)} launch.sim")
        times.append(time.monotonic() - start)
    return 1000 * SAMPLE * (times[1] - times[0])


def measure(world: World) -> Iterator[Figure]:
    world.write("kernels.hip", Path(__file__).with_suffix(".hip").read_text())
    world.bash("rocmenv exec system -- hipcc -O2 -std=c++17 --offload-arch=gfx90a kernels.hip -o kernels")
    cores = sorted(os.sched_getaffinity(0))[:2]
    for kernel, at_most in SLOWDOWNS_AT_MOST.items():
        # They take turns, so that noise falls on both alike.
        rounds = [(milliseconds(world, kernel, cores[:1]), milliseconds(world, kernel, cores)) for _ in range(ROUNDS)]
        on_one = min(one[0] for one, _ in rounds)
        on_two = min(two[0] for _, two in rounds)
        on_host = min(two[1] for _, two in rounds)
        yield Figure(f"{kernel}, on one host core", on_host, "ms")
        yield Figure(f"{kernel}, emulated on two cores", on_two, "ms")
        yield Figure(f"{kernel}, emulated / host", on_two / on_host, "x", at_most=at_most)
        yield Figure(f"{kernel}, gain from the second core", on_one / on_two, "x", at_least=1.6)
        checked = min(milliseconds(world, kernel, cores, "--sanitize")[0] for _ in range(ROUNDS))
        yield Figure(f"{kernel}, with checks / without", checked / on_two, "x", at_most=6)
        yield Figure(f"{kernel}, Oclgrind / with checks", under_oclgrind(world, kernel, cores) / checked, "x", at_least=20)
