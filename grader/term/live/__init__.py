"""A term that is kept open for days, as the site keeps it."""
