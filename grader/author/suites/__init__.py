"""The steps of adopting an instructor's folder, and of holding it to its own runner."""
