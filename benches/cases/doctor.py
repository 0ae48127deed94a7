"""A plain `doctor` beside `hipconfig --full`."""

from collections.abc import Iterator

from world import LAB, Figure, World


def measure(world: World) -> Iterator[Figure]:
    world.env["ROCMENV_PATH"] = f"{LAB}/opt:{LAB}/spack:{LAB}/conda-6.3.3"
    script = 'eval "$(rocmenv activate 5.2.3 --arch gfx90a)"; rocmenv doctor'
    times = world.milliseconds({"doctor": script, "peer": "hipconfig --full"}, rounds=5, runs=4)
    yield Figure("doctor", times["doctor"], "ms", at_most=100)
    yield Figure("hipconfig --full / doctor", times["peer"] / times["doctor"], "x")
