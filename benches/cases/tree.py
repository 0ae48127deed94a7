"""What a tree costs every user: the time that it adds to loading a module that has nothing to do with ROCm."""

from collections.abc import Iterator

import fixtures
from world import LAB, Figure, World

SYSTEMS = {
    "Lmod 8.6": ("lua", "/usr/share/lmod/lmod/libexec/lmod"),
    "Lmod 8.7": ("lua", f"{LAB}/tools/lmod-new/usr/share/lmod/lmod/libexec/lmod"),
    "Modules 5.7": ("tcl", f"{LAB}/tools/modules-new/usr/bin/modulecmd"),
}
BY_HAND = {
    "lua": 'setenv("ROCM_PATH", "{root}")\nprepend_path("PATH", "{root}/bin")\n',
    "tcl": "#%Module\nsetenv ROCM_PATH {root}\nprepend-path PATH {root}/bin\n",
}


def measure(world: World) -> Iterator[Figure]:
    fixtures.stacks(world, 10)
    # The real stacks have the LLVM and the GCC that generated files link to.
    world.env["ROCMENV_PATH"] += f":{LAB}/opt:{LAB}/hybrid"
    world.write("other/cmake/3", "#%Module\nsetenv CMAKE_IS_LOADED 1\n")
    for language, text in BY_HAND.items():
        world.bash(f"rocmenv modulefile --all --format {language} --output ours-{language} --arch gfx90a --gcc 12")
        for module in (world.root / f"ours-{language}/rocm").glob("[0-9]*"):
            world.write(f"hand-{language}/rocm/{module.name}", text.format(root=f"/opt/rocm-{module.name}"))
        world.write(f"hand-{language}/rocm/.modulerc", "#%Module\nmodule-version rocm/6.2.4 default\n")

    for system, (language, command) in SYSTEMS.items():
        trees = {"none": "", "hand": f":{world.root}/hand-{language}", "ours": f":{world.root}/ours-{language}"}
        load = f'{command} bash load cmake)"; test "$CMAKE_IS_LOADED"'
        scripts = {name: f'eval "$(MODULEPATH={world.root}/other{tree} {load}' for name, tree in trees.items()}
        times = world.milliseconds(scripts, rounds=20, runs=5)
        yield Figure(f"{system}, no ROCm modules", times["none"], "ms")
        yield Figure(f"{system}, hand-written ones", times["hand"], "ms")
        yield Figure(f"{system}, ours / hand-written", times["ours"] / times["hand"], "x", at_most=1.2)
