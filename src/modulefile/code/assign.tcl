proc isAModules {name} {expr {[value __ROCMENV_WAS_$name] ne "" || $name in [split [value __ROCMENV_UNSAVED] :,]}}
# Environment Modules still shows a variable that it is about to unset, and remove-path leaves only such a one alone.
proc usersValue {name} {
    if {[set now [value $name]] eq "" || $::isLmod || ![module-info mode load]} {return $now}
    remove-path --index $name 0; if {[value $name] ne $now} {return $now}}
set isOverridden [expr {[value ROCM_PATH] ne @root@}]
# Sets a variable, or with "" unsets it. Unloading gives the user's value back, and leaves one set since.
proc assign {name new} {
    lassign [list [value $name] [value __ROCMENV_WAS_$name]] now was
    if {[module-info mode remove]} {
        set isOurs [expr {[isAModules $name] && $now eq $new && ($new ne "" || !$::isOverridden)}]
        if {$was ne ""} {forget __ROCMENV_WAS_$name} else {append-path --delim , __ROCMENV_UNSAVED $name}
        if {$was eq "" || !($isOurs || $::isSwapping)} {if {$isOurs && $now ne ""} {forget $name}; return}
        if {$::isLmod} {pushenv $name $was} else {unsetenv $name $was}
    } elseif {![module-info mode load] || !$::isSwapping} {
        set saves [expr {[module-info mode load] && ![isAModules $name] && [usersValue $name] ne "" && [value ROCMENV_STATE] eq ""}]
        if {$saves} {setenv __ROCMENV_WAS_$name $now} elseif {[module-info mode load]} {append-path --delim , __ROCMENV_UNSAVED $name}
        if {$saves && $::isLmod} {pushenv $name $now; if {[versioncmp $::ModuleToolVersion 8.7.60] < 0} {pushenv $name $now}} ;# It may miss one.
        if {$new ne ""} {setenv $name $new} elseif {[info exists ::env($name)]} {unsetenv $name}
    }
}
