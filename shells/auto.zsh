# Follows .rocm-version. It starts rocmenv only when the pins above the working directory have changed.

_rocmenv_follow() {
    emulate -L zsh
    local folder=${PWD:A} pins='' text
    while true; do
        if [[ -f $folder/.rocm-version ]]; then
            text=''
            # Another account's file in a folder such as /tmp is not opened.
            if [[ ! -k $folder || -O $folder/.rocm-version ]]; then
                read -r -u 0 -k 65537 text 2>/dev/null <$folder/.rocm-version || true
            fi
            pins+=$folder/$text
        fi
        [[ $folder == /?* ]] || break
        folder=${folder:h}
    done
    [[ $pins != "$_rocmenv_pins" ]] || return 0
    typeset -g _rocmenv_pins=$pins
    # direnv restores whole values, so it must lie on top of the stack, and never beneath it.
    if [[ -n ${DIRENV_DIFF-} ]] && (($+functions[_direnv_hook])); then
        eval "$(builtin cd -q / && direnv export zsh 2>/dev/null)"
        eval "$('@ROCMENV@' follow --shell zsh)"
        _direnv_hook
    else
        eval "$('@ROCMENV@' follow --shell zsh)"
    fi
    return 0
}

# For `cd project && make`. A function's own `cd`, as in completion, waits for the prompt.
_rocmenv_moved() {
    ((${#funcstack[@]} > 1)) || _rocmenv_follow
}

if [[ -o interactive ]]; then
    typeset -g _rocmenv_pins=${ROCMENV_PIN-}
    autoload -Uz add-zsh-hook
    add-zsh-hook precmd _rocmenv_follow
    add-zsh-hook chpwd _rocmenv_moved
fi
