"""Internal: CUDA architectures, GPUs and toolkits, and which code runs on which GPU."""
