"""What people take from a run: its results in Python, the report's files and exported stamps."""
