"""Starts the student process, confines it, talks to it and stops it at a limit."""
