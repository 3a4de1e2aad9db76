"""Changing a design that is already lowered: by a patch where that gives what lowering again would."""
