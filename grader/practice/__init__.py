"""A student's own folder: start an exercise, run the public checks, get hints and hand in."""
