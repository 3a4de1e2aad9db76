"""The public Python names of Atlas. They keep working in every later release; all others are internal."""

from atlas_cli.core.errors import AtlasError, Kind, Notice

__all__ = [
    "AtlasError",
    "Kind",
    "Notice",
]
