"""notices.py MANIFEST: prints the licences of all the code that others wrote and the static binary holds."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from pathlib import Path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)

INTRODUCTION = """\
rocmenv is under the MIT licence. The program also holds the code named below, under these licences. The source
of each crate is in Rust's package registry, under the name and version given.

It is linked statically with the GNU C Library {glibc}, as Debian builds it, which is under the GNU LGPL 2.1 or
later. That library's source is Debian's source package glibc, of that version. To link rocmenv with a changed
library, run install.sh in rocmenv's source on a system that has it.
"""


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def crates(manifest: str) -> Iterator[tuple[str, str]]:
    """Each licence text of each crate that is compiled into the program, with the crate's name."""
    options = ("--locked", "--manifest-path", manifest)
    tree = output("cargo", "tree", *options, "--edges", "normal", "--prefix", "none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    metadata = output("cargo", "metadata", *options, "--format-version", "1", "--filter-platform", "host-tuple")
    for crate in json.loads(metadata)["packages"]:
        if (crate["name"], f"v{crate['version']}") not in used:
            continue
        name = f"{crate['name']} {crate['version']} ({crate['license']})"
        folder = Path(crate["manifest_path"]).parent
        files = sorted(file for file in folder.iterdir() if file.is_file() and LICENCE_FILE.search(file.name))
        if not files:
            sys.exit(f"error: {name} comes with no licence text\nhint: use a version of it that has one")
        for file in files:
            yield name, file.read_text()


def toolchain() -> Iterator[tuple[str, str]]:
    """What the compiler and the linker add."""
    sysroot = output(os.environ.get("RUSTC", "rustc"), "--print", "sysroot").strip()
    rust = Path(sysroot, "share/doc/rust")
    page = (rust / "COPYRIGHT-library.html").read_text()
    lines = (line.strip() for line in unescape(re.sub(r"<[^>]*>", "", page)).splitlines())
    yield "The Rust standard library", "\n".join(line for line in lines if line)
    yield "The GNU C Library", Path("/usr/share/doc/libc6/copyright").read_text()
    yield "The GNU C Library", Path("/usr/share/common-licenses/LGPL-2.1").read_text()


def main() -> None:
    # Many crates share one text, which is printed once.
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for name, text in [*crates(sys.argv[1]), *toolchain()]:
        holders[text.strip()].append(name)
    print(INTRODUCTION.format(glibc=output("dpkg-query", "--show", "--showformat=${Version}", "libc6-dev")))
    for text, names in holders.items():
        print("=" * 80, *names, "=" * 80, text, "", sep="\n")


if __name__ == "__main__":
    main()
