"""What the Tcl shell works on: its interpreter, its output, and the design that a script has loaded."""
