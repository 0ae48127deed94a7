proc ModulesTest {} {if {[auto_execok rocmenv] eq ""} {puts stderr "not tested: rocmenv is not on PATH"; return 0}
    expr {![catch {exec rocmenv selftest >@stderr 2>@stderr}]}}
