# append-path would drop the user's repeated words, such as a second -mllvm. While Lmod unloads, only
# pushenv can give a variable a value, so the one that it has saved is first brought up to date.
proc addFlags {name front back} {
    set flags [valueOf $name]
    if {[info exists ::cleaned($name)]} {set flags $::cleaned($name)}
    if {![module-info mode remove]} {
        set flags [string trim "[string trim "$front $flags"] $back"]
        if {$::isLmod} {pushenv $name $flags} else {setenv $name $flags}
        return
    }
    set flags " $flags "
    foreach added [list $front $back] {
        set first [string first " $added " $flags]
        if {$added ne "" && $first >= 0} {
            set flags [string replace $flags $first [expr {$first + [string length $added]}]]
        }
    }
    set flags [string trim $flags]
    if {!$::isLmod} {
        if {$flags eq ""} {setenv $name ""} else {unsetenv $name $flags}
        return
    }
    if {[regexp {^([^:]+):?[^:]*(.*)} [valueOf __LMOD_STACK_$name] -> top older]} {
        set saved [expr {$older eq "" ? "" : ":false"}]
        if {$flags ne ""} {set saved :[binary encode base64 [encoding convertto utf-8 $flags]]}
        set ::env(__LMOD_STACK_$name) $top$saved$older
    }
    pushenv $name ""
}
