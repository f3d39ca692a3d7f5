"""What each flag on a stamp means."""

FLAGS = {
    "at_edge": "The galaxy's light reaches the edge of its image.",
    "larger_than_stamp": "The galaxy fills its stamp, so the sky and the outer profile are poorly known.",
    "off_centre": "The position is on the galaxy but more than 6 pixels from any peak.",
    "no_bad_pixel_map": "The field has no fpM file: cosmic rays and interpolated pixels are not marked.",
    "blended": "A neighbour's light overlaps the galaxy's, so that the two cannot be cleanly parted.",
    "uneven_sky": "The sky around it, as in a bright star's halo, varies enough to bias its flux and size.",
    "heavily_masked": "Over 30% of the galaxy's light falls on masked or missing pixels.",
    "psf_assumed": "The PSF is a Moffat of the FWHM that was given, with an assumed beta of 3.",
    "variance_estimated": "No sigma or variance was given, so it was estimated from the image.",
    "noise_mismatch": "The sky's measured noise differs by over 20% from that expected or given.",
}
