"""A shell that follows a project's pin, beside direnv and mise with the same variables."""

import json
import re
import statistics
from collections.abc import Iterator

import fixtures
from world import Figure, World

HOOKS = {
    "rocmenv": "rocmenv init bash --auto",
    "direnv": "direnv hook bash",
    "mise": "mise activate bash",
}
VERSIONS = ("6.2", "5.1")
SWITCHES = 40


def measure(world: World) -> Iterator[Figure]:
    fixtures.stacks(world, 30)
    world.env |= {"MISE_OFFLINE": "1", "DIRENV_LOG_FORMAT": ""}
    for version in VERSIONS:
        project(world, version)

    rounds = [{name: switch(world, hook) for name, hook in HOOKS.items()} for _ in range(10)]
    times = {name: statistics.median(each[name] for each in rounds) for name in HOOKS}
    yield from (Figure(f"a switch with {name}", median, "ms") for name, median in times.items())
    for peer in ("direnv", "mise"):
        yield Figure(f"{peer} / rocmenv", times[peer] / times["rocmenv"], "x", at_least=3)
    yield Figure("processes started by 50 more prompts", processes(world, 50) - processes(world, 0), "", at_most=0)


def project(world: World, version: str) -> None:
    """A folder in which each of the three tools sets the variables of that stack."""
    variables = json.loads(world.bash(f"rocmenv activate {version} --json"))["set"]
    del variables["ROCMENV_STATE"]
    bin_dir = variables.pop("PATH").split(":")[0]
    values = [(name, json.dumps(value)) for name, value in variables.items()]
    world.write(f"{version}/.rocm-version", f"{version}\n")
    world.write(f"{version}/.envrc", f"PATH_add {bin_dir}\n" + "".join(f"export {n}={v}\n" for n, v in values))
    world.write(f"{version}/mise.toml", f'[env]\n_.path = ["{bin_dir}"]\n' + "".join(f"{n} = {v}\n" for n, v in values))
    world.bash(f"cd {version}; direnv allow; mise trust")


def switch(world: World, hook: str) -> float:
    """The milliseconds from one prompt to the next, where the line enters the other project."""
    moves = [f'echo "$ROCM_PATH"; cd ~/{version}' for version in VERSIONS] * (SWITCHES // 2)
    clock = "echo $EPOCHREALTIME"
    world.write("session", "\n".join([f'eval "$({hook})"', f"cd {VERSIONS[1]}", clock, *moves, clock, ""]))
    start, *roots, end = world.bash("bash --norc -i <session 2>/dev/null").splitlines()
    if roots != [f"{world.root}/opt/rocm-{version}.4" for version in reversed(VERSIONS)] * (SWITCHES // 2):
        raise SystemExit(f"`{hook}` does not switch between the stacks: {roots[:2]}")
    return 1000 * (float(end) - float(start)) / SWITCHES


def processes(world: World, prompts: int) -> int:
    world.write("session", "\n".join([f'eval "$({HOOKS["rocmenv"]})"', "cd 6.2", *[":"] * prompts, ""]))
    world.bash("strace -f -o trace -e trace=%process bash --norc -i <session 2>/dev/null")
    return len(re.findall(r"^\d+ +(?:clone3?|v?fork)\(", (world.root / "trace").read_text(), re.MULTILINE))
