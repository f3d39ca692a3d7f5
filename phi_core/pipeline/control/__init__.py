"""What happens around the jobs: planning a run, starting it, and looking after its folder."""
