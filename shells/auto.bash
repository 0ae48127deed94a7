# shellcheck shell=bash
# Follows .rocm-version. It starts rocmenv only when the pins above the working directory have changed.

_rocmenv_follow() {
    local status=$? folder=$PWD nearest='' pins='' text
    [[ $- == *i* ]] || return "$status"
    # Going up by `..` passes the folders that rocmenv sees, also below a link.
    while :; do
        if [[ -f $folder/.rocm-version ]]; then
            text=''
            # Another account's file in a folder such as /tmp is not opened.
            if [[ ! -k $folder || -O $folder/.rocm-version ]]; then
                IFS= read -rd '' -n 65537 text 2>/dev/null <"$folder/.rocm-version" || :
            fi
            pins+=/$text nearest=${nearest:-$folder}
        fi
        [[ -d $folder/.. && ! $folder -ef $folder/.. ]] || break
        folder+=/..
    done
    # A Python package may bring its own ROCm.
    pins+=${pins:+${VIRTUAL_ENV-}:${CONDA_PREFIX-}}
    if [[ $pins != "$_rocmenv_pins" || (-n $nearest && ! $nearest -ef $_rocmenv_project) ]]; then
        _rocmenv_pins=$pins _rocmenv_project=$nearest
        eval "$('@ROCMENV@' follow --shell bash ${_rocmenv_new:+"--new-shell=$_rocmenv_new"})"
        _rocmenv_new=''
    fi
    return "$status"
}

if [[ $- == *i* ]]; then
    _rocmenv_pins=${ROCMENV_PIN-} _rocmenv_project='' _rocmenv_new=$$
    # A shell that inherits PROMPT_COMMAND lacks the function, and finds the variable empty.
    _rocmenv_hook=_rocmenv_follow
    # shellcheck disable=SC2016
    [[ ${PROMPT_COMMAND[*]-} == *_rocmenv_hook* ]] ||
        PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}'${_rocmenv_hook-}'
    # bash has no hook for `cd project && make`. Completion only looks into folders.
    for _rocmenv_name in cd pushd popd; do
        [[ $(type -t $_rocmenv_name) != builtin ]] ||
            eval "$_rocmenv_name() { builtin $_rocmenv_name \"\$@\" && if [[ -z \${COMP_LINE-} ]]; then _rocmenv_follow; fi; }"
    done
    unset -v _rocmenv_name
fi
