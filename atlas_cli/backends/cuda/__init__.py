"""Internal: the only code that touches the CUDA driver or NVRTC."""
