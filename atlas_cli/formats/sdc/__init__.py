"""SDC is Tcl, so its reader is a Tcl interpreter, which runs in a process of its own."""
