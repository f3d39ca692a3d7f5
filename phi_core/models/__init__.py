"""Light profiles, the models made of them, PSFs and the renderer."""
