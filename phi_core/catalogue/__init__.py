"""From fits to catalogue columns: names, physical units, flags and comparisons."""
