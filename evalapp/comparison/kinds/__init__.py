"""Counts the kinds of error by RAG version, and finds the kinds that each pin lets pass."""
