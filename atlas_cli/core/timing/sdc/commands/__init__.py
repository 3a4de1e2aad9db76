"""The SDC commands that constrain, a module per subject."""
