"""Internal: the parts of the public `TimedDesign`, which is offered through `atlas_cli.api`."""
