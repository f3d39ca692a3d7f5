"""PHI beside other programs, on the same core and the same galaxy."""
