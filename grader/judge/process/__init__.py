"""The judge process: starting it, sending it jobs, and running pytest inside it."""
