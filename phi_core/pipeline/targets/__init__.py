"""Target tables, as people save them, and the fields that hold their galaxies."""
