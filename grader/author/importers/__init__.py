"""Reading other graders' assignments. Each importer makes the same draft, an `Assignment`."""
