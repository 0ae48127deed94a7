# Follows .rocm-version. It starts rocmenv only when the pins above the working directory have changed.

if status is-interactive
    set -g _rocmenv_pins "$ROCMENV_PIN"
    set -g _rocmenv_new $fish_pid

    function _rocmenv_follow --on-event fish_prompt --on-variable PWD
        # A prompt or a completion may look into other folders.
        status is-command-substitution; and return
        set -l folder (pwd -P 2>/dev/null | string collect)
        set -l pins ''
        while true
            if test -f "$folder/.rocm-version"
                set -l text ''
                # Another account's file in a folder such as /tmp is not opened.
                if not test -k "$folder/"; or test -O "$folder/.rocm-version"
                    test -r "$folder/.rocm-version"; and read -z -n 65537 text <"$folder/.rocm-version"
                end
                set pins "$pins$folder/$text"
            end
            string match -q '*/*' -- "$folder"; or break
            set folder (string split -r -m 1 -f 1 / -- "$folder")
        end
        # A Python package may bring its own ROCm.
        test -z "$pins"; or set pins "$pins$VIRTUAL_ENV:$CONDA_PREFIX"
        test "$pins" != "$_rocmenv_pins"; or return 0
        set -g _rocmenv_pins $pins
        command '@ROCMENV@' follow --shell fish --new-shell=$_rocmenv_new | source
        set -g _rocmenv_new
    end
end
