"""What a sample shows: principal components, mixture classes and model preference."""
