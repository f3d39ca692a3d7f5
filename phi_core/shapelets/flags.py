"""What can be doubtful about a decomposition."""

FLAGS = {
    "runaway_centroid": "The shapelet centroid ran away, as it does beside an unmasked neighbour, so the "
    "galaxy was decomposed about its brightest part.",
    "off_centre": "The light that was decomposed is not at the target's position: it may be another's.",
    "lopsided": "The galaxy is unusually one-sided. A neighbour or star may need masking.",
    "mostly_filled": "Over a quarter of the light that was decomposed is an estimate, under masked pixels or "
    "beyond the stamp's edge.",
    "truncated": "The galaxy is still bright where the stamp ends, within reach of the shapelets.",
    "beyond_reference_redshift": "The galaxy is farther than the reference redshift, so its pixels are "
    "coarser than those of the rest.",
    "duplicate": "Another row has the same shapelet coefficients; the galaxy counts once in the training.",
}

# Galaxies with these flags are classified, but do not shape the principal components or the classes.
NOT_FOR_TRAINING = frozenset({"runaway_centroid", "off_centre", "mostly_filled", "truncated", "duplicate"})
