"""The site. Each view parses a request, calls one function below it, and renders a page."""
