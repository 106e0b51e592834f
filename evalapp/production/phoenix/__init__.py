"""Pulls traces from Arize Phoenix, and pushes scores back to it."""
