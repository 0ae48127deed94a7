set isLmod [expr {[info exists ::ModuleTool] && $::ModuleTool eq "Lmod"}]
proc fromBytes {bytes} {encoding convertfrom [expr {$::isLmod ? "utf-8" : [encoding system]}] $bytes}
proc value {name} {if {[info exists ::env($name)]} {fromBytes [encoding convertto $::env($name)]}}
