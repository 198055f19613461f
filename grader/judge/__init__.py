"""Runs an exercise's checks. The judge process holds the answers, and never runs student code."""
