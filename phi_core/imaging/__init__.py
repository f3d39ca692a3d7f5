"""Stamps, and the PSFs, masks and weights that go into them. Nothing here knows a survey."""
