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
    # A Python package may bring its own ROCm.
    pins+=${pins:+${VIRTUAL_ENV-}:${CONDA_PREFIX-}}
    [[ $pins != "$_rocmenv_pins" ]] || return 0
    typeset -g _rocmenv_pins=$pins
    eval "$('@ROCMENV@' follow --shell zsh ${_rocmenv_new:+--new-shell=$_rocmenv_new})"
    typeset -g _rocmenv_new=''
    return 0
}

# For `cd project && make`. Completion only looks into folders.
_rocmenv_moved() {
    ((${+compstate})) || _rocmenv_follow
}

if [[ -o interactive ]]; then
    typeset -g _rocmenv_pins=${ROCMENV_PIN-} _rocmenv_new=$$
    autoload -Uz add-zsh-hook
    add-zsh-hook precmd _rocmenv_follow
    add-zsh-hook chpwd _rocmenv_moved
fi
