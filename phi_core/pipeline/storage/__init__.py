"""Results on disk: how each is named, stored and found again."""
