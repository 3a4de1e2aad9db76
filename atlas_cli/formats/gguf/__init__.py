"""GGUF model files, read as far as their tensor directory and within fixed limits."""
