"""What activation asks of the file system."""

import re
from collections.abc import Iterator

import fixtures
from world import ACTIVATE, Figure, World


def measure(world: World) -> Iterator[Figure]:
    """Counts every call that names a path or uses a file's descriptor, `close` included, outside /proc and /dev."""
    counts = {}
    for count in (30, 300):
        fixtures.stacks(world, count)
        world.bash(f"{ACTIVATE}; true")
        world.bash('eval "$(strace -f -y -o trace -e trace=%file,%desc,%process rocmenv activate 6.2 --shell bash)"')
        trace = re.findall(r"^\d+ +(\w+)\((.*)", (world.root / "trace").read_text(), re.MULTILINE)[1:]
        trace = [(name, arguments.replace(f"AT_FDCWD<{world.root}>", "")) for name, arguments in trace]
        processes = sum(name.startswith(("clone", "fork", "vfork", "execve")) for name, _ in trace)
        calls = [arguments for name, arguments in trace if re.search(r'["<]/(?!proc/|dev/)', arguments) and name != "write"]
        # These depend on what the machine's own Python holds. Debian's has none.
        on_pth_files = sum(bool(re.search(r'\.pth[">]', arguments)) for arguments in calls)
        counts[count] = len(calls) - on_pth_files
    yield Figure("file-system calls with 30 stacks", counts[30], "", at_most=149)
    yield Figure("more for this machine's .pth files", on_pth_files, "")
    yield Figure("for each further stack, at 300", (counts[300] - counts[30]) / 270, "", at_most=3)
    yield Figure("processes started", processes, "", at_most=0)
