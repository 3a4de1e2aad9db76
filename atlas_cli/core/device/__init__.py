"""Internal: what Atlas knows of a GPU that is present, and of the kernels built for one."""
