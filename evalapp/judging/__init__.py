"""Judges, pins, runs, scores and workers."""
