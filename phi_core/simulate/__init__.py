"""Mock galaxies, and mock surveys of them in the SDSS archive's own formats."""
