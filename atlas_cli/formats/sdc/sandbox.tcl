# Builds the safe interpreter `sdc`, in which constraint files run. This file runs in the trusted one,
# where `ask` and `tell` reach the parent process.

interp create -safe sdc

# A safe interpreter still has these, which can block for ever, make channels or reach unchecked code.
foreach name {after chan close eof fblocked fcopy fileevent flush gets interp puts read seek tell
              update vwait zlib} {
    catch {interp hide sdc $name}
}
foreach name {::tcl::chan ::tcl::unsupported ::tcl::file ::tcl::encoding} {
    catch {interp eval sdc [list namespace delete $name]}
}

# The stock `clock` runs in this interpreter, and its -locale and -timezone options source files.
proc sdc_clock {subcommand args} {
    set plain [expr {$subcommand in {seconds milliseconds microseconds clicks} && ![llength $args]}]
    set formats [expr {$subcommand eq "format" && [llength $args] % 2 == 1}]
    foreach {option value} [lrange $args 1 end] {
        if {$option ni {-format -gmt}} {set formats 0}
    }
    if {!$plain && !$formats} {
        error "a constraint file may use clock only to read and format the time"
    }
    clock $subcommand {*}$args
}
interp alias sdc clock {} sdc_clock

# A constraint file can call these with anything, so the topic and the count of words are fixed here.
proc sdc_send {verb topic file line name args} {
    $verb $topic $file $line $name {*}$args
}
interp alias sdc ::atlas::ask {} sdc_send ask query
interp alias sdc ::atlas::tell {} sdc_send tell statement
interp alias sdc ::atlas::assign {} sdc_send tell variable
interp alias sdc ::atlas::forbid {} sdc_send ask forbidden
interp alias sdc glob {} glob
interp alias sdc pwd {} pwd

# Only what computes with names, or asks whether a file is there.
set file_subcommands {dirname exists extension isdirectory isfile join nativename normalize pathtype
                      readable rootname separator split tail}
proc sdc_file {file line subcommand args} {
    if {$subcommand ni $::file_subcommands} {
        ask forbidden $file $line "file $subcommand"
    }
    file $subcommand {*}$args
}
interp alias sdc ::atlas::file {} sdc_file

# The parent reads, unpacks and decodes the file, and answers with the path of a plain copy. Tcl keeps line
# numbers through procedures and loops only for what it has sourced itself.
proc sdc_source {file line path} {
    set copy [ask source $file $line $path]
    set status [catch {interp invokehidden sdc source -encoding utf-8 $copy} result options]
    tell sourced $file $line $path
    if {$status > 2} {
        set ::failure [list $copy 0 "break or continue outside a loop"]
        error [lindex $::failure end]
    }
    if {$status == 1} {
        set line 0
        regexp {\(file "[^\n]*" line (\d+)\)} [dict get $options -errorinfo] -> line
        if {![info exists ::failure] || [lindex $::failure end] ne $result} {
            set ::failure [list $copy $line $result]
        }
    }
    return -code $status $result
}
interp alias sdc ::atlas::source {} sdc_source

interp eval sdc [list array set ::env [array get ::env]]
interp eval sdc {
    # The file and line of the innermost command that was written in a file, and not built as a string.
    proc ::atlas::place {} {
        for {set level [expr {[info frame] - 2}]} {$level > 0} {incr level -1} {
            set frame [info frame $level]
            if {[dict exists $frame file]} {
                return [list [dict get $frame file] [dict get $frame line]]
            }
        }
        return {{} 0}
    }

    # Expanded files ask for the same port again and again. One word that matched gives no warning and no
    # other answer later, so the parent need not be asked twice.
    proc ::atlas::recall {name args} {
        variable answers
        if {[info exists answers($name,$args)]} {
            return $answers($name,$args)
        }
        set answer [ask {*}[place] $name {*}$args]
        if {$answer ne "" && ![regexp {\s} $args] && [string first " " $answer] < 0} {
            set answers($name,$args) $answer
        }
        return $answer
    }

    # Likewise for a clock, until the next command that may make or remove one. A name cut short may be such.
    proc get_clocks {args} {
        if {[info exists ::atlas::clocks($args)]} {
            return $::atlas::clocks($args)
        }
        set answer [::atlas::ask {*}[::atlas::place] get_clocks {*}$args]
        if {$answer ne "" && ![regexp {\s} $args]} {
            set ::atlas::clocks($args) $answer
        }
        return $answer
    }

    proc ::atlas::remember {foreseen} {
        variable answers
        foreach {name argument answer} $foreseen {
            set answers($name,[list $argument]) $answer
        }
    }

    proc ::atlas::written {name args} {
        ::atlas::assign {} 0 $name [set ::$name]
    }

    # A bus subscript outside braces, as in a[3] or a[*], is a command to Tcl. It gives its own text back.
    proc unknown {name args} {
        if {![llength $args] && [regexp {^[0-9*?:]+$} $name]} {
            return "\[$name\]"
        }
        array unset ::atlas::clocks
        ::atlas::ask {*}[::atlas::place] $name {*}$args
    }

    proc set_hierarchy_separator {args} {
        array unset ::atlas::answers
        ::atlas::tell {*}[::atlas::place] set_hierarchy_separator {*}$args
    }

    proc source {args} {
        uplevel 1 [list ::atlas::source {*}[::atlas::place] [lindex $args end]]
    }

    proc read_sdc {args} {
        uplevel #0 [list ::atlas::source {*}[::atlas::place] [lindex $args end]]
    }

    proc file {args} {
        ::atlas::file {*}[::atlas::place] {*}$args
    }

    proc foreach_in_collection {name collection body} {
        tailcall foreach $name [add_to_collection {} $collection] $body
    }

    proc append_to_collection {args} {
        lassign [lsearch -all -inline -not -exact $args -unique] name objects
        upvar 1 $name collection
        set collection [add_to_collection [append collection {}] $objects]
    }
}

proc define {verb name} {
    if {[llength [interp eval sdc [list info procs $name]]]} return
    set body "::atlas::$verb {*}\[::atlas::place\] $name {*}\$args"
    if {[string match *_clock $name]} {
        set body "array unset ::atlas::clocks; $body"
    }
    interp eval sdc [list proc $name args $body]
}

proc evaluate {queries statements variables paths} {
    foreach name $queries {define ask $name}
    foreach name $statements {define tell $name}
    foreach name {get_cells get_nets get_pins get_ports} {
        interp alias sdc $name sdc ::atlas::recall $name
    }
    foreach name {cd chan exec exit fconfigure interp load open socket unload} {
        define forbid $name
    }
    foreach {name default} $variables {
        interp eval sdc [list set ::$name $default]
        interp eval sdc [list trace add variable ::$name write [list ::atlas::written $name]]
    }
    foreach path $paths {
        if {[catch {sdc_source {} 0 $path} result]} {
            ask failed {*}$::failure
        }
    }
    ask done {} 0 {}
}
