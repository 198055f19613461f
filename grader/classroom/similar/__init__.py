"""Finding submissions that look alike. Nothing here is run, and nothing changes a grade."""
