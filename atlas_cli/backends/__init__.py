"""Internal: the CPU and CUDA timing engines, behind one interface."""
