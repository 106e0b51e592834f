"""Splitting the gap between a score and its oracle."""
