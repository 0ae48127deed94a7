#compdef rocmenv

_rocmenv_complete() {
    local -a candidates
    candidates=(${(f)"$("${words[1]}" complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    compadd -a candidates || _files
}

if [[ ${zsh_eval_context[-1]-} == loadautofunc ]]; then
    _rocmenv_complete "$@"
elif (( ${+functions[compdef]} )); then
    compdef _rocmenv_complete rocmenv
fi
