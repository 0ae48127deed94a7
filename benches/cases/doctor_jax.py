"""A plain `doctor` in an environment with JAX and CuPy, beside importing JAX."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from world import LAB, Figure, World

ENTER = Path(__file__).parents[2] / "tests/lab/enter"


def measure(world: World) -> Iterator[Figure]:
    if not Path(f"{LAB}/frameworks").exists():
        print("doctor_jax is left out; `tests/lab/setup long-frameworks` builds its root", file=sys.stderr)
        return
    inside = shlex.join([str(ENTER), f"{LAB}/frameworks", "--bind", str(world.root.parent), "--"])
    python = f'{inside} env PATH="/venv/bin:$PATH"'
    scripts = {
        "doctor": f"{python} rocmenv doctor || true",
        "peer": f"{python} python -c 'import jax'",
        "entering": f"{python} true",
    }
    times = world.milliseconds(scripts, rounds=3, runs=3)
    doctor = times["doctor"] - times["entering"]
    yield Figure("doctor with JAX and CuPy", doctor, "ms", at_most=1000)
    yield Figure("import jax / that", (times["peer"] - times["entering"]) / doctor, "x")
