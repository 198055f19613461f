"""A `Result`, and the rules that turn its points into a score. No file or process is used here."""
