# shellcheck shell=bash
# Gives direnv `use rocm [STACK] [OPTION]...`.

use_rocm() {
    local code
    watch_file .rocm-version
    code=$('@ROCMENV@' activate --shell bash "$@") || return
    eval "$code"
}
