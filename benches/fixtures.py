"""Stacks and Spack databases to measure against. Activation reads no component, so those are empty files."""

import hashlib
import json

from world import World

STACK = """bin/hipcc bin/hipconfig bin/rocminfo include/hip/hip_runtime.h lib/libamdhip64.so lib/libhsa-runtime64.so
lib/libamd_comgr.so lib/libamdocl64.so lib/librocprofiler-sdk-roctx.so lib/llvm/bin/clang++ amdgcn/bitcode/ocml.bc
lib/pkgconfig/hip.pc share/man/man1/hipcc.1""".split()

SPACK_STACK = {
    "llvm-amdgpu": ["bin/clang++", "amdgcn/bitcode/ocml.bc"],
    "comgr": ["lib/libamd_comgr.so"],
    "hsa-rocr-dev": ["lib/libhsa-runtime64.so"],
    "rocminfo": ["bin/rocminfo"],
    "hip": ["bin/hipcc", "bin/hipconfig", "include/hip/hip_runtime.h", "lib/libamdhip64.so"],
}
SPACK_LIBRARIES = ["rocblas", "rocfft", "rocsparse", "rocsolver", "rocrand", "hipblas", "rccl", "miopen-hip"]
SPACK_RELEASES = 10


def stacks(world: World, count: int) -> None:
    """Puts `count` stacks, 6.2.4 among them, on ROCMENV_PATH."""
    for index in range(count):
        version = f"{4 + index % 3}.{index // 3}.4"
        world.write(f"opt/rocm-{version}/.info/version", f"{version}-66\n")
        for file in STACK:
            world.write(f"opt/rocm-{version}/{file}")
    world.env["ROCMENV_PATH"] = f"{world.root}/opt"


def spack_store(world: World, name: str, installs: int) -> str:
    """A store of ten ROCm releases, 7.0.0 to 7.9.0, among other software. Returns its path."""
    records: dict[str, dict[str, object]] = {}

    def install(package: str, version: str, needs: list[tuple[str, str]], files: list[str]) -> tuple[str, str]:
        digest = hashlib.md5(f"{package}@{version}".encode()).hexdigest()
        prefix = f"{name}/linux-sles15-zen3/gcc-13.2.0/{package}-{version}-{digest}"
        for file in files:
            world.write(f"{prefix}/{file}")
        edge = {"deptypes": ["build", "link"], "virtuals": []}
        flags: dict[str, list[str]] = {kind: [] for kind in "cflags cppflags cxxflags fflags ldflags ldlibs".split()}
        spec = {
            "name": package,
            "version": version,
            "arch": {"platform": "linux", "platform_os": "sles15", "target": "zen3"},
            "compiler": {"name": "gcc", "version": "13.2.0"},
            "namespace": "builtin",
            "parameters": {"build_system": "cmake", "build_type": "Release", "shared": True, **flags},
            "package_hash": digest + digest[:24],
            "dependencies": [{"name": need, "hash": its_hash, "parameters": edge} for need, its_hash in needs],
            "hash": digest,
        }
        state = {"ref_count": 1, "installed": True, "explicit": False, "installation_time": 1.7e9}
        records[digest] = {"spec": spec, "path": f"{world.root}/{prefix}", **state}
        return package, digest

    for minor in range(SPACK_RELEASES):
        built: list[tuple[str, str]] = []
        for package, files in SPACK_STACK.items():
            built.append(install(package, f"7.{minor}.0", built, files))
        for package in SPACK_LIBRARIES:
            install(package, f"7.{minor}.0", built, [f"lib/lib{package}.so", f"include/{package}.h"])
    recent: list[tuple[str, str]] = []
    while len(records) < installs:
        recent = [*recent[-4:], install(f"package-{len(records)}", "1.0", recent, [])]

    index = {"database": {"version": "7", "installs": records}}
    world.write(f"{name}/.spack-db/index.json", json.dumps(index, separators=(",", ":")))
    return f"{world.root}/{name}"
