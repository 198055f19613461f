"""Makes, builds, verifies and releases exercises."""
