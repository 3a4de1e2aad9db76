"""Internal: the GPU code in ELF files, archives, fat binaries, cubins and PTX, read with no toolkit."""
