"""Sending reports by mail, each exactly once."""
