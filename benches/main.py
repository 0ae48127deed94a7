"""The benchmarks. `benches/run` starts this with the prefix that rocmenv is installed under."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import fixtures
from world import LAB, Figure, World

ACTIVATE = 'eval "$(rocmenv activate 6.2)"'

HELLO = """#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void hello(int *x) { *x = 42; }
int main() {
  int *x = nullptr;
  if (hipMalloc(&x, sizeof *x) == hipSuccess) hello<<<1, 1>>>(x);
  std::printf("%d\\n", hipDeviceSynchronize());
}
"""


def activation(world: World) -> Iterator[Figure]:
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
        # A module's generated files are in its tree, so that one value differs.
        wrong = [key for key in variables if seen.get(key) != variables[key] and key != "OCL_ICD_VENDORS"]
        if wrong or not seen["PATH"].startswith(bin_dir):
            raise SystemExit(f"{name} does not set the same variables: {wrong}")

    times = world.milliseconds(scripts, rounds=20, runs=20)
    yield from (Figure(name, median, "ms") for name, median in times.items())
    yield Figure("rocmenv / the floor", times["rocmenv"] / times["the floor"], "x", at_most=1.25)
    yield Figure("Lmod / rocmenv", times["Lmod"] / times["rocmenv"], "x", at_least=7)


def calls(world: World) -> Iterator[Figure]:
    """Counts every call that names a path or uses a file's descriptor, `close` included, outside /proc and /dev."""
    counts = {}
    for count in (30, 300):
        fixtures.stacks(world, count)
        world.bash(f"{ACTIVATE}; true")
        world.bash('eval "$(strace -f -y -o trace -e trace=%file,%desc,%process rocmenv activate 6.2 --shell bash)"')
        trace = re.findall(r"^\d+ +(\w+)\((.*)", (world.root / "trace").read_text(), re.MULTILINE)[1:]
        trace = [(name, arguments.replace(f"AT_FDCWD<{world.root}>", "")) for name, arguments in trace]
        processes = sum(name.startswith(("clone", "fork", "vfork", "execve")) for name, _ in trace)
        counts[count] = sum(bool(re.search(r'["<]/(?!proc/|dev/)', arguments)) and name != "write" for name, arguments in trace)
    yield Figure("file-system calls with 30 stacks", counts[30], "", at_most=150)
    yield Figure("for each further stack, at 300", (counts[300] - counts[30]) / 270, "", at_most=3)
    yield Figure("processes started", processes, "", at_most=0)


def spack(world: World) -> Iterator[Figure]:
    fixtures.stacks(world, 30)
    small, large = (fixtures.spack_store(world, f"spack-{size}", size) for size in (5_000, 50_000))
    index = Path(large, ".spack-db/index.json")
    uncached = "env HOME= ROCMENV_PATH={} rocmenv activate 7.2 --shell bash"
    peer = f"python3 -c 'import json, sys; json.load(open(sys.argv[1]))' {index}"
    scripts = {"small": uncached.format(small), "large": uncached.format(large), "peer": peer}
    times = world.milliseconds(scripts, rounds=3, runs=3)
    yield Figure("database of 50,000 installs", index.stat().st_size / 1e6, "MB")
    yield Figure("activation with no cache", times["large"], "ms", at_most=1000)
    yield Figure("its peak memory", world.megabytes(scripts["large"]), "MB", at_most=100)
    yield Figure("50,000 installs / 5,000", times["large"] / times["small"], "x", at_most=11)
    yield Figure("Python's json.load / rocmenv", times["peer"] / times["large"], "x")

    time.sleep(2)  # A database that has only just changed is not cached.
    with_store = f"export ROCMENV_PATH=$ROCMENV_PATH:{large}; "
    scripts = {"none": ACTIVATE, "beside": with_store + ACTIVATE, "own": with_store + ACTIVATE.replace("6.2", "7.2")}
    world.bash(scripts["own"] + "; test -f $HSA_PATH/lib/libhsa-runtime64.so")
    times = world.milliseconds(scripts, rounds=20, runs=20)
    yield Figure("cached, beside the store / no Spack", times["beside"] / times["none"], "x", at_most=1.5)
    yield Figure("cached, a Spack stack / no Spack", times["own"] / times["none"], "x", at_most=1.5)


def selftest(world: World) -> Iterator[Figure]:
    world.write("hello.hip", HELLO)
    scripts = {
        "hipcc and run, by hand": "hipcc --offload-arch=gfx90a hello.hip && ./a.out",
        "selftest": "rocmenv selftest system --arch gfx90a",
    }
    times = world.milliseconds(scripts, rounds=5, runs=2)
    yield from (Figure(name, median, "ms") for name, median in times.items())
    yield Figure("selftest / by hand", times["selftest"] / times["hipcc and run, by hand"], "x", at_most=1.5)


def doctor(world: World) -> Iterator[Figure]:
    world.env["ROCMENV_PATH"] = f"{LAB}/opt:{LAB}/spack:{LAB}/conda-6.3.3"
    script = 'eval "$(rocmenv activate 5.2.3 --arch gfx90a)"; rocmenv doctor'
    times = world.milliseconds({"doctor": script, "peer": "hipconfig --full"}, rounds=5, runs=4)
    yield Figure("doctor", times["doctor"], "ms", at_most=500)
    yield Figure("hipconfig --full / doctor", times["peer"] / times["doctor"], "x")


BENCHMARKS: dict[str, Callable[[World], Iterator[Figure]]] = {
    benchmark.__name__: benchmark for benchmark in (activation, calls, spack, selftest, doctor)
}


def main(prefix: Path, names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"no benchmark is named {unknown.pop()}; there are {', '.join(BENCHMARKS)}")
    missed = 0
    for name in names or BENCHMARKS:
        print(name, flush=True)
        for figure in BENCHMARKS[name](World(prefix, name)):
            bounds = {"at most": figure.at_most, "at least": figure.at_least}
            target = "".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)
            verdict = f"{'met' if figure.is_met() else 'MISSED'}: {target}" if target else ""
            print(f"  {figure.name:38}{figure.value:9.2f} {figure.unit:4}{verdict}".rstrip(), flush=True)
            missed += not figure.is_met()
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
