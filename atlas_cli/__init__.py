"""Atlas. The public Python names are those of `atlas_cli.api`; every other module is internal."""

__version__ = "0.1.0"
