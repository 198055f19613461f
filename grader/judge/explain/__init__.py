"""Explaining why a submission lost points: one job of named steps. It never changes a verdict."""
