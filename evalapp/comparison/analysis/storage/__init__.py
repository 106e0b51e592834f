"""Keeps results in the database, and tells whether the data has changed since."""
