"""The commands of the Tcl shell, a module for each subject. They are named and spelled as in OpenSTA."""

OPENSTA_VERSION = "3.1.0"  # whose commands the shell follows
