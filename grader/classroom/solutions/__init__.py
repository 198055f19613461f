"""Adding a class's right work to an exercise's correct solutions."""
