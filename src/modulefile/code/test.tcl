proc ModulesTest {} {
    set rocmenv [auto_execok rocmenv]
    if {$rocmenv eq ""} {
        puts stderr "not tested: rocmenv is not on PATH"
        return 0
    }
    return [expr {![catch {exec {*}$rocmenv selftest >@stderr 2>@stderr}]}]
}
