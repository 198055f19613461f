"""Downloads from an LMS: reading one, taking it in, and what could not be matched."""
