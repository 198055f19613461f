"""The robot's inbox: making it, and taking work from it."""
