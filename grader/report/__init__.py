"""Shows a `Result` as text, HTML or Gradescope's JSON, and a class as one overview page."""
