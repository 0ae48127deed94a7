# shellcheck shell=bash
# Sourced by every script of the lab.

lab=${ROCMENV_LAB:-/var/tmp/rocmenv-lab}

say() { printf 'lab: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Empties folders of the lab, so that nothing of an interrupted build survives.
start_afresh() {
  local folder
  for folder in "$@"; do
    rm -rf --one-file-system "${lab:?}/${folder:?}"
    mkdir -p "$lab/$folder"
  done
}

# Puts a program where `lab::tool` looks first.
offer_tool() {
  mkdir -p "$lab/tools/bin"
  ln -sfr "$1" "$lab/tools/bin/"
}
