"""A student at work: their folder, the public checks, hints, and watching for saves."""
