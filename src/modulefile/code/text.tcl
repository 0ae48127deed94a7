set isLmod [expr {[info exists ::ModuleTool] && $::ModuleTool eq "Lmod"}] ;# Its built-in Tcl gives UTF-8.
proc fromBytes {bytes} {encoding convertfrom [expr {[string match *.tcl [info nameofexecutable]] ? "utf-8" : [encoding system]}] $bytes}
proc value {name} {if {[info exists ::env($name)]} {fromBytes [encoding convertto $::env($name)]}}
proc forget {name} {setenv $name ""; if {$::isLmod} {remove-path $name -}} ;# Without the second, Lmod 9 still shows it.
