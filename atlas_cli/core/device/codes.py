"""Diagnostics of the CUDA device layer and of `atlas kernels` (A0507 to A0519)."""

from atlas_cli.core.errors import WarningCode

ATTRIBUTE_UNANSWERED = WarningCode("A0507", "The driver did not give an optional attribute of the GPU")
