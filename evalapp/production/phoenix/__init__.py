"""Arize Phoenix: traces from it, and scores back to it."""
