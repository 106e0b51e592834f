"""Saves a whole installation as one file, which restores into either SQLite or PostgreSQL."""
