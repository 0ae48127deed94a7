# As a path, the user's flags would lose repeated words. Lmod sets nothing while unloading, so the shell is told to.
proc addFlags {name front back} {
    if {[module-info mode remove] ? ![isAModules $name] : [module-info mode load] && $::isSwapping} {return}
    if {![module-info mode display]} {append-path --delim , __ROCMENV_UNSAVED $name}
    if {![module-info mode remove]} {return [setenv $name [string trim "[string trim "$front [usersValue $name]"] $back"]]}
    lassign [list " [value $name] " {sh {export %s="$(%s)"} csh {setenv %s "`%s`"} fish {set -gx %s (%s)}}] rest code
    foreach words [list $front $back] {if {$words ne ""} {set rest [regsub "***= $words " $rest " "]; append cuts "s| $words" {\(\s\)|\1|;}}}
    if {[set rest [string trim $rest]] eq ""} {if {[value $name] ne ""} {forget $name}} elseif {!$::isLmod} {unsetenv $name $rest} else {
        catch {puts stdout [format [dict get $code [module-info shelltype]] $name "printenv $name | sed -z 's|^| |;${cuts}s|^ ||'"]}}
}
