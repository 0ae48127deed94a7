# Lets a plain `rocmenv activate` change this shell.

function rocmenv --description 'Activate and test ROCm stacks'
    if contains -- "$argv[1]" activate deactivate
        and not string match -qr -- '^(-h|--help|--json|--format(=.*)?|--shell(=.*)?)$' $argv
        command '@ROCMENV@' $argv[1] --shell fish $argv[2..] | source
        return $pipestatus[1]
    end
    command '@ROCMENV@' $argv
end
