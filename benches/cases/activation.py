"""Activation beside the least that a shell can do, and beside module systems, direnv and mise."""

import json
from collections.abc import Iterator

import fixtures
from world import ACTIVATE, Figure, World


def measure(world: World) -> Iterator[Figure]:
    fixtures.stacks(world, 30)
    world.bash("rocmenv activate 6.2 --shell bash > ready.sh")
    world.bash("for format in lua tcl; do rocmenv modulefile --all --format $format --output $format; done")
    variables = json.loads(world.bash("rocmenv activate 6.2 --json"))["set"]
    del variables["ROCMENV_STATE"]
    world.write(".envrc", (world.root / "ready.sh").read_text())
    bin_dir = variables.pop("PATH").split(":")[0]
    lines = [f"{name} = {json.dumps(value)}" for name, value in variables.items()]
    world.write("mise.toml", "\n".join(["[env]", f'_.path = ["{bin_dir}"]', *lines, ""]))
    world.env |= {"MISE_OFFLINE": "1", "DIRENV_LOG_FORMAT": ""}
    world.bash("direnv allow; mise trust")
    scripts = {
        "the floor": 'eval "$(cat ready.sh)"',
        "rocmenv": ACTIVATE,
        "Lmod": f'eval "$(MODULEPATH={world.root}/lua /usr/share/lmod/lmod/libexec/lmod bash load rocm/6.2)"',
        "Environment Modules": f'eval "$(MODULEPATH={world.root}/tcl modulecmd bash load rocm/6.2)"',
        "direnv": 'eval "$(direnv export bash)"',
        "mise": 'eval "$(mise env --shell bash)"',
    }
    for name, script in scripts.items():
        seen = dict(line.split("=", 1) for line in world.bash(f"{script}; env").splitlines() if "=" in line)
        # A module's generated files are in its tree, so these values differ.
        generated = {"OCL_ICD_VENDORS"} & seen.keys()
        wrong = [key for key in variables if seen.get(key) != variables[key] and key not in generated]
        if wrong or not seen["PATH"].startswith(bin_dir):
            raise SystemExit(f"{name} does not set the same variables: {wrong}")

    times = world.milliseconds(scripts, rounds=20, runs=20)
    yield from (Figure(name, median, "ms") for name, median in times.items())
    yield Figure("rocmenv / the floor", times["rocmenv"] / times["the floor"], "x", at_most=1.4)
    yield Figure("Lmod / rocmenv", times["Lmod"] / times["rocmenv"], "x", at_least=7)
