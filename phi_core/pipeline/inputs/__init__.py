"""What a run reads besides its targets: the archive's files and the user's own."""
