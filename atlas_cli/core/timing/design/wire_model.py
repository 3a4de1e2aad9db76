"""The choice of wire model, apart from the models, so that the command line can name it without numpy."""

from enum import StrEnum


class WireModel(StrEnum):
    RC = "rc"
    LUMPED = "lumped"
