# shellcheck shell=sh
# Lets a plain `rocmenv activate` change this shell. For bash, zsh, ksh and POSIX sh.

_rocmenv_binary() {
    '@ROCMENV@' "$@"
}

_rocmenv_is_evaluated() {
    case "${1-}" in
        activate | deactivate) ;;
        *) return 1 ;;
    esac
    while [ "$#" -gt 0 ]; do
        case "$1" in
            -h | --help | --json | --format | --format=* | --shell | --shell=*) return 1 ;;
        esac
        shift
    done
}

# Inside `eval "$(rocmenv activate)"` this function runs in a subshell, whose changes would be lost.
_rocmenv_is_captured() {
    # shellcheck disable=SC2050 # The name is filled in when this file is printed.
    if [ '@SHELL@' = ksh ] && eval '[ "${.sh.subshell:-0}" -gt 0 ]' 2>/dev/null; then
        return 0
    fi
    # shellcheck disable=SC3013 # Every shell has -ef, and POSIX since 2024.
    [ -p /dev/stdout ] && ! [ /dev/stdout -ef "/proc/$$/fd/1" ]
}

rocmenv() {
    if ! _rocmenv_is_evaluated "$@"; then
        _rocmenv_binary "$@"
        return
    fi
    # The code and the status are kept as arguments, which need no `local`.
    set -- "$(_rocmenv_verb=$1 && shift && _rocmenv_binary "$_rocmenv_verb" --shell '@SHELL@' "$@" || echo "(exit $?)")"
    if _rocmenv_is_captured; then
        printf '%s\n' "$1"
    fi
    eval "${1#false;}"
}
