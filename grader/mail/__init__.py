"""Writes reports as emails, plans who gets one, and sends each only once."""
