# Only folders that are named like ROCm's, or that the environment calls ROCm's, are looked at.
proc holds {folder names} {foreach name [split $names :] {if {[file exists $folder/$name]} {return 1}}; return 0}
proc isInOtherStack {path {prefix ""}} {
    foreach own [split @own_prefixes@ :] {if {[string first $own/ $path/] == 0} {return 0}}
    foreach name [split @root_variables@ :] {lappend roots [string trimright [value $name] /]}
    foreach part [regexp -all -inline {/[^/]+} [regsub {^[^/].*} $path ""]] {
        if {[append prefix $part] in [split [string map [list ~ [value HOME]] @shared_prefixes@] :]} {continue}
        set isNamed [expr {$prefix in $roots || [regexp {/rocm(/[^/]+|[^/]*)$} $prefix]}]
        if {$isNamed && [holds $prefix .info/version:bin/hipcc] && ![holds $prefix @signs_of_sharing@]} {return 1}
    }
    return 0
}
if {([module-info mode load] || [module-info mode test]) && !$isSwapping} {
    if {[value ROCMENV_STATE] ne ""} {puts stderr @over_activation@} ;# Its -L would have clang link the other runtime.
    foreach {word dir} [regexp -all -inline { [+^]-L(\S+)} [set flags [value CCC_OVERRIDE_OPTIONS]]] {
        if {[value ROCMENV_STATE] ne "" && [isInOtherStack $dir]} {setenv CCC_OVERRIDE_OPTIONS [set flags [string map [list $word ""] $flags]]}
    }
    foreach name [split @flags_and_compilers@ :] {foreach path [regexp -all -inline {/[^\s:,=\"'\\\[\]]+} [value $name]] {
        if {![isAModules $name] && [isInOtherStack $path]} {puts stderr "warning: $name leads into another ROCm: $path"; break}
    }}
    foreach name [split @search_paths@ :] {foreach entry [split [value __LMOD_PROTECTED_$name]:[value $name] :] { ;# Lmod 9 keeps LD_* there.
        if {$name eq "LD_PRELOAD" && [string match "* *" $entry]} {continue}
        if {[isInOtherStack $entry] || [regexp {^/.*rocmenv/.*-[0-9a-f]{16}} $entry]} {remove-path $name $entry}
    }}
}
