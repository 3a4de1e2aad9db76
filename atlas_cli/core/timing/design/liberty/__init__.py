"""Cell libraries: what Liberty says about timing, in ns, pF and kilohms."""
