# shellcheck shell=bash
# Gives direnv `use rocm [STACK] [OPTION]...`.

use_rocm() {
    local code
    watch_file .rocm-version
    # Shells run direnv's hook and that of `init --auto` in either order, so only one of them may choose.
    if [[ -n ${ROCMENV_PIN-} && $(pwd -P)/ == "${ROCMENV_PIN%/*}"/* ]]; then
        log_status "this shell follows $ROCMENV_PIN instead"
        return
    fi
    code=$('@ROCMENV@' activate --shell bash "$@") || return
    eval "$code"
}
