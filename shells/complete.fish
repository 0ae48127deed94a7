
function __rocmenv_complete
    set -l word (commandline --current-token --cut-at-cursor)
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    rocmenv complete -- $words[2..] "$word" 2>/dev/null | string match -e ''
    or __fish_complete_path "$word"
end

complete --command rocmenv --no-files --arguments '(__rocmenv_complete)'
