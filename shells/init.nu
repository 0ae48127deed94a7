# Lets a plain `rocmenv activate` change this shell.

def "nu-complete rocmenv" [line: string] {
    run-external '@ROCMENV@' complete "--" ...($line | split row --regex ' +' | skip 1) | lines
}

def _rocmenv_is_evaluated [words: list] {
    let words = $words | each { into string }
    let wants_text = $words | any { $in =~ '^(-h|--help|--json|--format(=.*)?|--shell(=.*)?)$' }
    $words.0? in [activate deactivate] and not $wants_text
}

# The `if` must come first: only the first statement is given what is piped in.
def --env --wrapped rocmenv [...words: string@"nu-complete rocmenv"] {
    if (_rocmenv_is_evaluated $words) {
        let result = run-external '@ROCMENV@' $words.0 "--shell" nu ...($words | skip 1) | complete
        print --stderr --no-newline $result.stderr
        if $result.exit_code != 0 {
            error make --unspanned {msg: $"rocmenv ($words.0) failed"}
        }
        let changes = $result.stdout | from json
        hide-env --ignore-errors ...$changes.unset
        load-env $changes.set
        if "PATH" in $changes.set {
            $env.PATH = $changes.set.PATH | split row ":"
        }
    } else {
        run-external '@ROCMENV@' ...$words
    }
}
