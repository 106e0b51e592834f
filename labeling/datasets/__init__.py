"""Datasets, their rows and their members."""
