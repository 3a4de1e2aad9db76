"""Reports in the layouts of OpenSTA, which people know and which the programs of their flows parse."""
