"""Finds the passages of the sources that a claim most likely rests on, from the text alone."""
