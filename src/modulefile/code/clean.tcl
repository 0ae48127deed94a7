set isLmod [expr {[info exists ::ModuleTool] && $::ModuleTool eq "Lmod"}]

# Lmod takes text as UTF-8, and Environment Modules in the locale's encoding.
proc fromBytes {bytes} {
    return [encoding convertfrom [expr {$::isLmod ? "utf-8" : [encoding system]}] $bytes]
}

proc valueOf {name} {
    if {![info exists ::env($name)]} {return ""}
    return [fromBytes [encoding convertto $::env($name)]]
}

# In fish, unsetting what is not set would make `module` fail.
proc clear {name} {
    if {[info exists ::env($name)]} {unsetenv $name}
}

proc holdsOnly {name entries} {
    return [expr {[string trimright [valueOf $name] :] in [list "" $entries]}]
}

# Environment Modules would leave an entry that is already there where it is.
proc putFirst {name entry} {
    if {$::isLmod} {prepend-path $name $entry} else {prepend-path --duplicates $name $entry}
}

proc isStack {prefix} {
    if {$prefix in [list /usr /usr/local [valueOf HOME] [valueOf HOME]/.local]} {return 0}
    foreach signOfSharing {conda-meta pyvenv.cfg .spack/hip} {
        if {[file exists $prefix/$signOfSharing]} {return 0}
    }
    return [expr {[file exists $prefix/.info/version] || [file exists $prefix/bin/hipcc]}]
}

# Only folders that are named like ROCm's, or that the environment calls ROCm's, are looked at.
proc isInOtherStack {path} {
    if {![regexp {^/[^\"\\]*$} $path]} {return 0}
    foreach prefix $::own {
        if {[string first $prefix/ $path/] == 0} {return 0}
    }
    if {[regexp {/opencl-[0-9a-f]{16}/?$} $path]} {return 1}
    set named {}
    foreach name {ROCM_PATH HIP_PATH ROCM_HOME} {lappend named [string trimright [valueOf $name] /]}
    set prefix ""
    foreach part [regexp -all -inline {/[^/]+} $path] {
        append prefix $part
        if {($prefix in $named || [regexp {/rocm(/[^/]+|[^/]*)$} $prefix]) && [isStack $prefix]} {return 1}
    }
    return 0
}

proc pointsIntoOtherStack {flag} {
    if {[regexp {[\"'\\]} $flag]} {return 0}
    foreach piece [split $flag ,=:] {
        if {![regexp {^[+^]?([-A-Za-z]*)(/.*)} $piece -> option path]} {continue}
        if {($option eq "" || $option in $::pathOptions) && [isInOtherStack $path]} {return 1}
    }
    return 0
}

proc removeOtherStacks {} {
    foreach name $::pathVariables {
        foreach entry [split [valueOf $name] :] {
            if {[isInOtherStack $entry]} {remove-path $name $entry}
        }
    }
    foreach name $::flagVariables {
        set kept {}
        foreach word [split [valueOf $name] " "] {
            if {[pointsIntoOtherStack $word]} {
                while {[lindex $kept end] in $::pathOptions} {set kept [lrange $kept 0 end-1]}
            } else {
                lappend kept $word
            }
        }
        set flags [join $kept " "]
        if {$flags eq [valueOf $name]} {continue}
        if {$flags eq ""} {unsetenv $name} else {setenv $name $flags}
        set ::cleaned($name) $flags
    }
}
