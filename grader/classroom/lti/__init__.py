"""A term that is tied to a course in an LMS."""
