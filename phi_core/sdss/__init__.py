"""Everything that knows SDSS: its archive, its SkyServer and its file formats."""
