"""Internal: CUDA architectures, GPUs and toolkits, which code runs on which GPU, and built kernels."""
