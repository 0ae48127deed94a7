# Lets a plain `rocmenv activate` change this shell.

def "nu-complete rocmenv" [line: string] {
    run-external '@ROCMENV@' complete "--" ...($line | split row --regex ' +' | skip 1) | lines
}

def --env --wrapped rocmenv [...words: string@"nu-complete rocmenv"] {
    let words = $words | each { into string }
    let is_verb = ($words | first 1 | any { $in in [activate deactivate] })
    let wants_text = ($words | any { $in =~ '^(-h|--help|--json|--format(=.*)?|--shell(=.*)?)$' })
    if $is_verb and not $wants_text {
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
