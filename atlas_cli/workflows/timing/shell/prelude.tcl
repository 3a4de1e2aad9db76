# The Tcl side of the shell. `::atlas::call` and `::atlas::emit` are Python functions of interpreter.py.

encoding system utf-8
foreach channel {stdin stdout stderr} {
    catch {fconfigure $channel -encoding utf-8}
}
unset channel

namespace eval ::sta {}
namespace eval ::atlas {
    # The frames up to this one belong to whatever included the file that is now running.
    variable floor 0
    variable refused {}
}

# Python answers with the arguments of `return`, since it cannot raise a Tcl error itself.
proc ::atlas::define {names is_global} {
    foreach name $names {
        proc ::sta::$name args "return {*}\[::atlas::call $name {*}\$args\]"
        if {$is_global} {
            interp alias {} ::$name {} ::sta::$name
        }
    }
}

# Scripts ask some queries of thousands of objects in turn. Python can leave their answers here beforehand.
proc ::atlas::answer_from_memory {names} {
    foreach name $names {
        proc ::sta::$name args [string map [list NAME $name] {
            upvar #0 ::atlas::known_NAME known
            if {[info exists known([set key [join $args]])]} {
                return $known($key)
            }
            return {*}[::atlas::call NAME {*}$args]
        }]
    }
}

proc ::atlas::forget {} {
    unset -nocomplain {*}[info vars ::atlas::known_*]
}

proc ::atlas::evaluate {script} {
    variable floor
    set outer $floor
    set floor [info frame]
    catch {uplevel #0 $script} result options
    set floor $outer
    set status [dict get $options -code]
    if {$status == 0 && [dict get $options -level] > 0} {
        set status 2
    }
    list $status $result [expr {$status == 1 ? [dict get $options -errorinfo] : ""}]
}

# "file:line" of the innermost command that Tcl's own `source` has read, if there is one.
proc ::atlas::place {} {
    variable floor
    for {set level [expr {[info frame] - 1}]} {$level > $floor} {incr level -1} {
        set frame [info frame $level]
        if {[dict exists $frame file]} {
            return [dict get $frame file]:[dict get $frame line]
        }
    }
}

# No `catch` stops this. Tcl notices the request a moment later, so nothing may run meanwhile.
proc ::atlas::unwind {} {
    interp cancel -unwind
    while 1 {after 1}
}

proc ::atlas::close_channels {} {
    foreach channel [chan names] {
        catch {if {$channel in {stdin stdout stderr}} {flush $channel} else {close $channel}}
    }
}

# Stacked on stdout while output goes to a file, a variable or a log, so that `puts` goes there too.
proc ::atlas::tap {action channel args} {
    switch $action {
        initialize {return {initialize finalize write}}
        write {::atlas::emit [lindex $args 0]}
    }
    return
}

proc unknown {name args} {
    if {[string match {[a-z]*@[0-9]*} $name]} {
        if {[info exists ::atlas::known_method([set key "$name $args"])]} {
            return $::atlas::known_method($key)
        }
        return {*}[::atlas::call method $name {*}$args]
    }
    if {![llength $args] && [::atlas::is_subscript $name]} {
        return "\[$name\]"
    }
    if {[auto_load $name [uplevel 1 {namespace current}]]} {
        tailcall $name {*}$args
    }
    # As in OpenSTA, any command may be cut short, the script's own procedures included.
    set matches {}
    if {$name ne "" && $name ni $::atlas::refused} {
        set pattern [string map {\\ \\\\ * \\* ? \\? [ \\[ ] \\]} $name]*
        set matches [uplevel 1 [list info commands $pattern]]
    }
    if {[llength $matches] == 1} {
        tailcall [lindex $matches 0] {*}$args
    }
    return {*}[::atlas::call unknown_command $name {*}[lsort $matches]]
}

proc ::atlas::is_subscript {name} {
    regexp {^[0-9*?:]+$} $name
}

# OpenSTA's switches are variables. One that is set to a value that Atlas refuses keeps its old value.
proc ::atlas::watch_variable {name default} {
    set ::$name [set ::atlas::accepted($name) $default]
    trace add variable ::$name write [list ::atlas::variable_written $name]
}

proc ::atlas::variable_written {name args} {
    set answer [::atlas::call set_variable $name [set ::$name]]
    if {[llength $answer] == 1} {
        set ::atlas::accepted($name) [set ::$name]
    }
    set ::$name $::atlas::accepted($name)
    return {*}$answer
}

proc foreach_in_collection {name collection body} {
    tailcall foreach $name [add_to_collection {} $collection] $body
}

proc append_to_collection {args} {
    lassign [lsearch -all -inline -not -exact $args -unique] name objects
    upvar 1 $name collection
    set collection [add_to_collection [append collection {}] $objects]
}

proc echo {args} {
    puts [join $args]
}

proc ::sta::with_output_to_variable {name args} {
    ::sta::redirect_string_begin
    catch {uplevel 1 $args} result options
    upvar 1 $name output
    set output [::sta::redirect_string_end]
    return -options $options $result
}
# The body may be one word, as in `with_output_to_variable text {report_tns -min}`.
proc with_output_to_variable {name args} {
    tailcall ::sta::with_output_to_variable $name eval {*}$args
}

# Flows parse the options of their own procedures with this. It moves the options in the caller's list
# `words_name` into its arrays `keys_name` and `flags_name`, and leaves the other words in the list.
proc ::sta::parse_key_args {command words_name keys_name keys {flags_name ""} {flags {}} {is_strict 1}} {
    upvar 1 $words_name words $keys_name values $flags_name given
    set others {}
    set known [concat $keys $flags]
    for {set index 0} {$index < [llength $words]} {incr index} {
        set word [lindex $words $index]
        if {![regexp {^-[[:alpha:]]} $word]} {
            lappend others $word
            continue
        }
        set option [expr {$word in $known ? $word : [lindex [::tcl::prefix all $known $word] 0]}]
        if {$option eq "" && $is_strict} {
            error "Error: $command $word is not a known keyword or flag."
        } elseif {$option eq ""} {
            lappend others $word
        } elseif {$option ni $keys} {
            set given($option) 1
        } elseif {[incr index] < [llength $words]} {
            set values($option) [lindex $words $index]
        } else {
            error "Error: $command $option missing value."
        }
    }
    set words $others
    return
}

proc ::sta::sta_warn {code message} {
    puts "Warning $code: $message"
}

proc ::sta::sta_error {code message} {
    error "Error $code: $message"
}

proc ::atlas::check_count {counts command words} {
    if {[llength $words] ni $counts} {
        error "Error: $command takes [join $counts { or }] positional arguments, not [llength $words]."
    }
}
foreach {suffix counts} {eq0 0 eq1 1 eq2 2 eq3 3 eq0or1 {0 1} eq1or2 {1 2}} {
    interp alias {} ::sta::check_argc_$suffix {} ::atlas::check_count $counts
}
unset suffix counts

set sta_report_default_digits 2
set sta_continue_on_error 0
set argv {}
set argc 0

proc ::atlas::continues_on_error {} {
    expr {[info exists ::sta_continue_on_error] && [string is true -strict $::sta_continue_on_error]}
}
