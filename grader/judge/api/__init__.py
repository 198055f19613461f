"""What the author of a check uses: `check`, `Cases` and the `student` fixture."""
