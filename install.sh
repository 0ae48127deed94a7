#!/bin/sh
# Installs rocmenv from the checkout or the unpacked tarball that holds this script.
# Nothing runs before the last line, so a cut copy does nothing.

usage() {
  cat <<'USAGE'
Install rocmenv, one static program, with its completions and man pages. In a
checkout it is built first. An unpacked tarball needs no Rust, root or network.

Usage: install.sh [--prefix DIR] [--with-hip] [--quiet] [--uninstall] [--help]

  --prefix DIR  Install under DIR [default: ~/.local]
  --with-hip    Use apt to get the distribution's HIP if the machine has no ROCm
                stack, and a C toolchain if the build lacks one, then run
                `rocmenv selftest`. Only this option uses sudo
  --quiet       Leave out the closing advice on setting up a shell
  --uninstall   Remove what this script installed under the prefix. Settings stay
  --help        Print this text
USAGE
}

say() { printf '%s\n' "$@" >&2; }

# fail MESSAGE HINT [STATUS]
fail() {
  say "error: $1" "hint: $2"
  exit "${3:-1}"
}

misuse() { fail "$1" "see install.sh --help" 2; }

has() { command -v "$1" >/dev/null 2>&1; }

quoted() { printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")"; }

read_arguments() {
  prefix=${HOME:+$HOME/.local}
  with_hip=false
  quiet=false
  uninstall=false
  while [ $# -gt 0 ]; do
    case $1 in
      --prefix)
        case ${2--} in -*) misuse "--prefix needs a folder" ;; esac
        prefix=$2
        shift
        ;;
      --prefix=*) prefix=${1#*=} ;;
      --with-hip) with_hip=true ;;
      --quiet) quiet=true ;;
      --uninstall) uninstall=true ;;
      -h | --help) usage && exit ;;
      *) misuse "unknown argument $(quoted "$1")" ;;
    esac
    shift
  done
  if $with_hip && $uninstall; then misuse "--with-hip and --uninstall do not go together"; fi
  case $prefix in
    '') fail "the prefix is empty, or HOME is not set" "name a folder with --prefix DIR" 2 ;;
    /*) ;;
    # No shell expands the tilde in --prefix=~/tools.
    \~ | \~/*) prefix=${HOME:?}${prefix#?} ;;
    *) prefix=$PWD/$prefix ;;
  esac
  prefix=${prefix%/}
  case $prefix in
    *:*) $uninstall || fail "PATH cannot hold $(quoted "$prefix/bin"), since it has a colon" "choose another --prefix" 2 ;;
  esac
  # Lists what was installed: files, and with a final slash the folders made for them.
  receipt=share/rocmenv/installed-files
}

apt_install() {
  has apt-get || fail "there is no apt-get to install $*" "install their equivalents, then run this again"
  sudo=
  if [ "$(id -u)" -ne 0 ]; then
    has sudo || fail "installing packages needs root, and there is no sudo" "as root, run: apt-get install $*"
    sudo=sudo
  fi
  say "Installing $* with apt"
  # One unreachable source fails the update, though the packages may well be had.
  $sudo apt-get update -qq || true
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >&2 ||
    fail "apt could not install $*" "mend what apt reports above, then run this again"
}

check_rust() {
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$source/Cargo.toml")
  if ! has cargo || ! about=$("${RUSTC:-rustc}" -vV); then
    fail "no working Rust is on PATH" "install Rust $needed or later with rustup, or load your site's Rust module"
  fi
  found=$(echo "$about" | sed -n 's/^release: //p')
  target=$(echo "$about" | sed -n 's/^host: //p')
  oldest=$(printf '%s\n' "$needed" "$found" | sort -t . -k 1,1n -k 2,2n -k 3,3n | head -n 1)
  [ "$oldest" = "$needed" ] || fail "rocmenv needs Rust $needed or later, and this is $found" "run: rustup update"
}

links_statically() {
  echo 'int main(void) { return 0; }' | cc -x c -static -o "$work/probe" - 2>/dev/null
}

check_linker() {
  if $with_hip && ! links_statically; then apt_install gcc libc6-dev; fi
  links_statically || fail "there is no C linker (cc) that can link a static program" \
    "install gcc and libc6-dev (Debian, Ubuntu) or gcc and glibc-static (Fedora, RHEL); --with-hip does it with apt"
}

# Prints the compiler's flags, each ended by the separator that cargo reads, since a path may hold a space.
rust_flags() {
  (set -f && for flag in ${RUSTFLAGS-}; do printf '%s\037' "$flag"; done)
  # Panic messages name source files. Without these, the program would differ with the account that built it.
  commit=$(echo "$about" | sed -n 's/^commit-hash: //p')
  printf '%s\037' "--remap-path-prefix=${CARGO_HOME:-${HOME-}/.cargo}=/cargo" \
    "--remap-path-prefix=$("${RUSTC:-rustc}" --print sysroot)/lib/rustlib/src/rust=/rustc/$commit"
  printf '%s' -Ctarget-feature=+crt-static
}

# Lays out everything under $work/stage, so that a failed build leaves the prefix as it was.
stage_from_source() {
  check_rust
  check_linker
  target_dir=${CARGO_TARGET_DIR:-$source/target}
  # The explicit target keeps the flags away from procedural macros, which cannot be static.
  CARGO_ENCODED_RUSTFLAGS=$(rust_flags) cargo build --release --locked \
    --manifest-path "$source/Cargo.toml" --bin rocmenv --target "$target" --target-dir "$target_dir" ||
    fail "the build failed" "cargo's output above says why"

  program=$work/stage/bin/rocmenv
  share=$work/stage/share
  mkdir -p "${program%/*}" "$share/man/man1" "$share/bash-completion/completions" "$share/zsh/site-functions" \
    "$share/fish/vendor_completions.d"
  built=$target_dir/$target/release/rocmenv
  cp -- "$built" "$program"
  chmod 755 "$program"
  "$built" completions bash >"$share/bash-completion/completions/rocmenv"
  "$built" completions zsh >"$share/zsh/site-functions/_rocmenv"
  "$built" completions fish >"$share/fish/vendor_completions.d/rocmenv.fish"
  "$built" man "$share/man/man1"
}

# The copy belongs to whoever installs, who may be root, and not to whoever unpacked it.
stage_from_tarball() {
  "$source/bin/rocmenv" --version >/dev/null ||
    fail "$source/bin/rocmenv does not run here" \
      "unpack the tarball for $(uname -m) afresh with tar, in a folder where programs may run"
  mkdir "$work/stage"
  cp -R -- "$source/bin" "$source/share" "$work/stage/" ||
    fail "cannot copy the files in $source" "unpack the tarball afresh, and check the space in ${TMPDIR:-/tmp}"
  chmod -R u=rwX,go=rX "$work/stage"
}

# place FILE ENTRY. A rename replaces the old file at once, even a program that is running.
place() {
  [ ! -d "$prefix/$2" ] || fail "$prefix/$2 is a folder" "move it away, or choose another --prefix"
  [ ! -L "$prefix/$2" ] || say "warning: replacing $prefix/$2, which was a link to $(readlink "$prefix/$2")"
  partial=$prefix/$2.new$$
  if ! cp -p "$1" "$partial" || ! mv -f "$partial" "$prefix/$2"; then cannot_write "$prefix/$2"; fi
}

cannot_write() { fail "cannot write $1" "choose a folder of your own with --prefix DIR"; }

# Removes the entries on standard input, children first. A folder goes only if it is empty.
remove_entries() {
  LC_ALL=C sort -r | while IFS= read -r entry; do
    case $entry in
      *..*) ;;
      */) rmdir "$prefix/$entry" 2>/dev/null || true ;;
      *rocmenv*) rm -f "$prefix/$entry" ;;
    esac
  done
}

install_files() {
  mkdir -p "$work/stage/${receipt%/*}"
  (cd "$work/stage" && find bin share -type f) >"$work/files"
  if [ -f "$prefix/$receipt" ]; then cat "$prefix/$receipt"; fi >"$work/earlier"
  for folder in $(cd "$work/stage" && find bin share -type d); do
    [ -d "$prefix/$folder" ] && continue
    mkdir -p "$prefix/$folder" || cannot_write "$prefix/$folder"
    echo "$folder/"
  done >"$work/folders"

  # The receipt goes first, so that an interrupted installation can be removed too.
  sort -u "$work/earlier" "$work/folders" "$work/files" >"$work/receipt"
  place "$work/receipt" "$receipt"
  while IFS= read -r file; do place "$work/stage/$file" "$file"; done <"$work/files"

  # An earlier version may have had pages that this one lacks.
  grep -v '/$' "$work/earlier" | grep -vxFf "$work/files" | remove_entries
  { grep '/$' "$work/receipt" || true; } | cat - "$work/files" >"$work/current"
  place "$work/current" "$receipt"
}

remove_files() {
  if [ ! -f "$prefix/$receipt" ]; then
    say "Nothing to remove: this script has installed nothing under $prefix"
    return
  fi
  # The receipt goes last, so that a removal that fails can be tried again.
  entries=$(cat "$prefix/$receipt")
  printf '%s\n' "$entries" | remove_entries || fail "cannot remove rocmenv from $prefix" "run this as the user who installed it"
  printf '%s\n' "$entries" "$receipt" | remove_entries
  say "Removed rocmenv from $prefix. Take any \`rocmenv init\` line out of your shell's start-up file."
}

# shellcheck disable=SC2016 # text for the user's shell
tell_next_steps() {
  say "" "Installed $prefix/bin/rocmenv. To use it, add to ~/.bashrc:" ""
  [ "$(command -v rocmenv)" = "$prefix/bin/rocmenv" ] || say "    export PATH=$(quoted "$prefix/bin")"':"$PATH"'
  say '    eval "$(rocmenv init bash --auto)"' "" \
    "For zsh, put \`init zsh --auto\` into ~/.zshrc, after compinit. For other shells, see: rocmenv init --help" ""
}

provide_hip() {
  stacks=$("$prefix/bin/rocmenv" list --json)
  case $stacks in
    *'"stacks": []'*) apt_install hipcc libamdhip64-dev rocm-device-libs rocminfo g++ ;;
  esac
}

main() {
  set -eu
  # All of a site's users must reach what its administrator installs.
  umask 022
  read_arguments "$@"
  if $uninstall; then
    remove_files
    exit
  fi

  source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
  work=$(mktemp -d)
  partial=
  trap 'rm -rf "$work" ${partial:+"$partial"}' EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM

  if grep -qsx 'name = "rocmenv"' "$source/Cargo.toml"; then
    stage_from_source
  elif [ -f "$source/bin/rocmenv" ]; then
    stage_from_tarball
  else
    fail "$source holds neither rocmenv's source nor its program" \
      "run the install.sh in a clone of the repository or in an unpacked tarball"
  fi
  install_files
  $quiet || tell_next_steps
  if $with_hip; then
    provide_hip
    "$prefix/bin/rocmenv" selftest
  fi
}

# The braces make a copy cut within this line a syntax error.
{ main "$@"; }
