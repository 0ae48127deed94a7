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

# conda_environment FOLDER PACKAGE...: installs packages of conda-forge into a folder of the lab.
conda_environment() {
  local prefix=$1 cache=.state/conda-cache-${1##*/} settings
  shift
  start_afresh "$prefix" "$cache"
  rmdir "$lab/$prefix"
  # micromamba lists each environment in its home, where rocmenv and the user should not come across these.
  for settings in ~/.condarc ~/.mambarc; do [[ ! -f $settings ]] || cp "$settings" "$lab/$cache/"; done
  HOME=$lab/$cache CONDA_PKGS_DIRS=$lab/$cache/pkgs "$MICROMAMBA" create --yes --root-prefix "$lab/$cache" \
    --prefix "$lab/$prefix" --override-channels --channel conda-forge "$@"
  rm -rf "${lab:?}/$cache"
  chmod -R a+rX "$lab/$prefix"
}

# install_wheels ROOT REQUIREMENT...: fills the /venv of a root that extend-root made.
install_wheels() {
  local packages version pip=$lab/.state/pip-$1 platforms=()
  packages=$(echo "$lab/$1"/venv/lib/python*/site-packages)
  version=${packages##*/python}
  shift
  for glibc in 17 27 28; do platforms+=(--platform "manylinux_2_${glibc}_x86_64"); done
  /usr/bin/python3 -m venv "$pip"
  "$pip/bin/pip" install --no-cache-dir --no-compile --only-binary :all: --python-version "${version%/*}" \
    --platform manylinux2014_x86_64 "${platforms[@]}" --target "$packages" "$@"
  rm -rf "$pip"
}
