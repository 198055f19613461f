"""A notebook as Python: that of a starter and that of a student alike."""
