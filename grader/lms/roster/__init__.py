"""Reads class lists, and joins several into one `Roster`."""
